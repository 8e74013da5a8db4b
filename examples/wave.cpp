// Sound in the unit cube: a pulse from its middle passes a line of receivers, echoes off a faster
// bed below, and fades in a layer along the faces. Above the bed the speed of sound is 1.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>
#include <numbers>

#include "support/csv.hpp"
#include "support/run.hpp"

namespace hd = heddle;
using Grid = hd::Field<float, 3>;
using Real = hd::Expr<float>;

namespace {

struct Settings {
  int size = 128, steps = 0, order = 4;
  double time = 0.41, frequency = 10, bed_speed = 1.6, layer = 0.15;
};

// Ricker's wavelet in the present step. It peaks at 1.2 periods.
Real pulse(double dt, double frequency) {
  const Real phase = std::numbers::pi * (frequency * dt * hd::cast<float>(hd::step_index()) - 1.2);
  return (1 - 2 * phase * phase) * hd::exp(-phase * phase);
}

// The rate at which waves fade, which grows as the square of the depth into the layer.
Real absorption(const Grid& p, int n, double layer) {
  Real rate = 0;
  for (int axis = 0; axis < 3 && layer > 0; ++axis) {
    const Real from_middle = hd::abs(hd::cast<float>(p.index(axis)) * (1.0 / n) - 0.5);
    const Real depth = hd::fmax((from_middle - 0.5) * (1 / layer) + 1, 0);
    rate += 8 / layer * depth * depth;
  }
  return rate;
}

void simulate(example::App& app, const Settings& s) {
  const int n = s.size, middle = n / 2;
  const double h = 1.0 / n, longest_dt = 0.4 * h / std::max(1.0, s.bed_speed);
  const int steps = s.steps > 0 ? s.steps : static_cast<int>(std::ceil(s.time / longest_dt));
  const double dt = s.steps > 0 ? longest_dt : s.time / steps;

  Grid p(app.device(), {n, n, n}, hd::Boundary::fixed(0));
  p.set_name("pressure");
  Grid earlier = p.clone();
  const hd::Points<3> source(app.device(), {{middle, middle, middle}});
  const hd::Points<3> receivers(
      app.device(), {{middle + n / 8.0, middle, middle}, {middle + n / 4.0, middle, middle}});
  hd::Field<float, 2> traces(app.device(), {receivers.size(), steps});

  // Leapfrog for p'' + 2 absorption p' = speed^2 laplacian(p) + source.
  hd::Program step([&] {
    const Real speed = hd::select(p.index(1) < 3 * n / 8, s.bed_speed, 1);
    const Real fade = dt * absorption(p, n, s.layer);
    const Real pull = dt * dt * speed * speed * hd::laplacian(p, h, s.order);
    earlier = (2 * p - (1 - fade) * earlier + pull) / (1 + fade);
    hd::swap(p, earlier);
    hd::inject(p, source, dt * dt / (h * h * h) * pulse(dt, s.frequency));
    hd::probe(traces, p, receivers);
  });
  const auto healthy = [&] { return hd::isfinite(p); };
  example::Run(app, step, healthy, steps).finish(p.size());

  const std::vector<float> samples = traces.read();
  example::Rows rows;
  for (std::size_t k = 0; k < samples.size() / 2; ++k)
    rows.push_back({(k + 1) * dt, samples[2 * k], samples[2 * k + 1]});
  example::write_csv(app.output("receivers.csv"), "time,near,far", rows);
  hd::save_vti(app.output("wave.vti"), {p}, {.spacing = {h, h, h}});
  app.draw(p.slice(2, middle), "pressure", {.colours = hd::Colours::diverging});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("wave", "Sends a pulse of sound past receivers 1/8 and 1/4 of a side away.");
  app.option("--size", s.size, 8, 4096, "Cells along an edge");
  app.steps_option(s.steps, "Time steps, in place of --time");
  app.option("--time", s.time, 1e-3, 1e4, "The time to stop at");
  app.option("--order", s.order, 2, 8, "Order in space: 2, 4, 6 or 8");
  app.option("--frequency", s.frequency, 0.1, 1000, "The pulse's peak frequency");
  app.option("--bed-speed", s.bed_speed, 0.1, 10, "Speed of sound in the bed");
  app.option("--layer", s.layer, 0, 0.25, "Thickness of the absorbing layer");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
