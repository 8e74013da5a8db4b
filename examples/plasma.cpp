// The two-stream instability, by particle in cell. A ripple on two beams of electrons grows at a
// rate that theory gives, until the wave traps them.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>

#include "beams/beams.hpp"
#include "support/csv.hpp"
#include "support/run.hpp"

namespace hd = heddle;

namespace {

struct Settings {
  int size = 128, per_cell = 256, steps = 900;
  double wavenumber = 0.6, dt = 0.05;
};

// From 1 / (w - k)^2 + 1 / (w + k)^2 = 2. It is 0 from k = 1 on.
double rate_in_theory(double k) {
  return std::sqrt(std::max(std::sqrt(0.25 + 2 * k * k) - 0.5 - k * k, 0.0));
}

// The slope of the logarithm while the wave is well above its start and well below trapping.
std::optional<double> measured_rate(const std::vector<float>& amplitudes, double dt) {
  const auto reaches = [&](double level) {
    return std::ranges::find_if(amplitudes, [=](float each) { return each > level; });
  };
  const auto early = reaches(1e-3), late = reaches(2e-2);
  if (late == amplitudes.end() || late == early) return std::nullopt;
  return std::log(*late / *early) / (static_cast<double>(late - early) * dt);
}

// The electrons themselves, laid out by position and velocity.
void draw_phase_space(example::App& app, const example::Beams& beams) {
  struct Extent {
    int pixels;
    double high;
  };
  const Extent x{400, beams.length}, v{300, 3.5};
  std::vector<float> counts(x.pixels * v.pixels);
  for (const auto [position, velocity] : beams.electrons.read()) {
    const int column = std::min(static_cast<int>(position / x.high * x.pixels), x.pixels - 1);
    const double row = (velocity / v.high + 1) / 2 * v.pixels;
    if (row >= 0 && row < v.pixels) ++counts[static_cast<int>(row) * x.pixels + column];
  }
  hd::Field<float, 2> picture(app.device(), {x.pixels, v.pixels});
  picture.write(counts);
  picture = hd::log10(1 + picture);
  app.draw(picture, "log10 electrons");
}

void simulate(example::App& app, const Settings& s) {
  example::Beams beams(app.device(), s.size, std::int64_t{s.size} * s.per_cell, s.wavenumber);
  hd::Array<float> peaks(app.device(), s.steps);
  hd::Program step([&] {
    beams.step(s.dt);
    hd::probe(peaks, hd::max(hd::abs(beams.field)));
  });
  example::Run(
      app, step, [&] { return hd::isfinite(beams.field); }, s.steps)
      .finish(beams.count, "particle");

  const std::vector<float> amplitudes = peaks.read();
  if (const auto rate = measured_rate(amplitudes, s.dt)) {
    fmt::print("Growth rate: {:.4f}\n", *rate);
  } else {
    fmt::print("The wave has not grown enough to measure\n");
  }
  fmt::print("In theory: {:.4f}\n", rate_in_theory(s.wavenumber));
  example::Rows rows;
  for (int k = 0; k < s.steps; ++k) rows.push_back({k * s.dt, amplitudes[k]});
  example::write_csv(app.output("amplitude.csv"), "time,amplitude", rows);
  draw_phase_space(app, beams);
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("plasma", "Grows the two-stream instability, and draws its phase space.");
  app.option("--size", s.size, 8, 1 << 16, "Cells in the wavelength");
  app.option("--per-cell", s.per_cell, 1, 1 << 20, "Electrons of each beam in a cell");
  app.option("--steps", s.steps, 1, 1 << 24, "Time steps");
  // Below 0.5, harmonics would outgrow the ripple.
  app.option("--wavenumber", s.wavenumber, 0.5, 10, "Of the ripple; it grows below 1");
  app.option("--dt", s.dt, 1e-6, 1, "Time step, in units of the plasma frequency");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
