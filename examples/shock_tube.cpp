// Sod's shock tube: Euler's equations by finite volumes, with limited slopes, the HLLC flux and
// Runge-Kutta steps. The tube has length 1, and runs to the time 0.2.
#include <heddle/heddle.hpp>

#include "support/csv.hpp"
#include "support/run.hpp"

namespace hd = heddle;
using Real = hd::Expr<float>;
using Three = hd::Vec<float, 3>;
using State = hd::Expr<Three>;  // density, momentum and energy

namespace {

constexpr double heat_ratio = 1.4, end_time = 0.2;

struct Settings {
  int size = 800, steps = 0;
};

// Density, velocity and pressure.
State primitive(const State& s) {
  const Real u = s[1] / s[0];
  return {s[0], u, (heat_ratio - 1) * (s[2] - 0.5 * s[1] * u)};
}

// The gas on one side of a face.
struct Gas {
  explicit Gas(const State& w) : density(w[0]), u(w[1]), pressure(w[2]) {}

  // The flux through the face, if this side's outer wave and the contact have these speeds.
  State flux(const Real& wave, const Real& contact, const hd::Expr<bool>& wave_has_left) const {
    const State state{density, density * u, energy};
    const Real star_energy = energy / density + (contact - u) * (contact + pressure / swept(wave));
    const State star = swept(wave) / (wave - contact) * State{1, contact, star_energy};
    return u * state + State{0, pressure, pressure * u} +
           hd::select(wave_has_left, wave * (star - state), 0);
  }
  Real swept(const Real& wave) const { return density * (wave - u); }

  Real density, u, pressure;
  Real energy = pressure / (heat_ratio - 1) + 0.5 * density * u * u;
  Real sound = hd::sqrt(heat_ratio * pressure / density);
};

State hllc_flux(const Gas& l, const Gas& r) {
  const Real slow = hd::min(l.u - l.sound, r.u - r.sound),
             fast = hd::max(l.u + l.sound, r.u + r.sound);
  const Real contact = (r.pressure - l.pressure + l.swept(slow) * l.u - r.swept(fast) * r.u) /
                       (l.swept(slow) - r.swept(fast));
  return hd::select(contact >= 0, l.flux(slow, contact, slow < 0), r.flux(fast, contact, fast > 0));
}

// The monotonised central slope, from the differences to each side.
Real limited(const Real& a, const Real& b) {
  const Real size = hd::min(0.5 * hd::abs(a + b), 2 * hd::min(hd::abs(a), hd::abs(b)));
  return hd::select(a * b > 0, hd::copysign(size, a), 0);
}

// The flux in through each cell's left face, less that out through its right.
State inflow(const State& gas) {
  const State w = primitive(gas), slope = hd::componentwise(limited, w - w(-1), w(1) - w);
  const State flux = hllc_flux(Gas((w + 0.5 * slope)(-1)), Gas(w - 0.5 * slope));
  return flux - flux(1);
}

void simulate(example::App& app, const Settings& s) {
  // No wave is faster than 2.2, so a step for each cell keeps the Courant number below 0.5.
  const int n = s.size, steps = s.steps > 0 ? s.steps : n;
  hd::Array<Three> gas(app.device(), n, hd::Boundary::nearest(), hd::Storage::by_component);
  gas.set_name("gas");
  const Real on_left = hd::clamp(0.5 * n - hd::cast<float>(gas.index(0)), 0, 1);
  gas = on_left * State{1, 0, 1 / (heat_ratio - 1)} +
        (1 - on_left) * State{0.125, 0, 0.1 / (heat_ratio - 1)};

  // The picture has a row of densities for each of its times.
  const int between_rows = (steps + 399) / 400;
  const auto density = gas.component(0), drawn = density.view(0, n, (n + 799) / 800);
  hd::Field<float, 2> history(app.device(), {drawn.size(), (steps - 1) / between_rows + 1});
  hd::Program step([&] {
    hd::ssp_rk3(gas, end_time / steps * n, inflow);
    hd::every(between_rows, [&] { hd::probe(history, drawn); });
  });
  const auto is_sound = [&] { return density > 0 && primitive(gas)[2] > 0; };
  example::Run(app, step, is_sound, steps).finish(n);

  gas = primitive(gas);
  example::Rows rows;
  for (const Three& w : gas.read()) rows.push_back({(rows.size() + 0.5) / n, w[0], w[1], w[2]});
  example::write_csv(app.output("profile.csv"), "x,density,velocity,pressure", rows);
  app.draw(history, "density", {.low = 0, .high = 1});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("shock_tube", "Solves Sod's problem, and draws the density with time upwards.");
  app.option("--size", s.size, 4, 1 << 24, "Cells along the tube");
  app.steps_option(s.steps, "Time steps to reach the time 0.2 in (default: as many as cells)");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
