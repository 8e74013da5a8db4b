// A spiral heater warms a periodic plate, which spreads the heat and loses some to the air.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <heddle/heddle.hpp>
#include <string>

#include "support/files.hpp"
#include "support/progress.hpp"

namespace hd = heddle;

namespace {

constexpr double cooling = 0.0005;  // the share of its heat that a cell loses in a step

struct Settings {
  int size = 768;
  std::int64_t steps = 4000;
  std::string device;
  std::string output = "output";
  bool dump = false;
};

// Heat from 0 to 1: a five-armed spiral that winds out from the plate's middle.
hd::Expr<float> spiral(const hd::Field<float, 2>& u, int size) {
  auto x = (hd::cast<float>(u.index(0)) + 0.5) / size - 0.5;
  auto y = (hd::cast<float>(u.index(1)) + 0.5) / size - 0.5;
  auto radius = hd::sqrt(x * x + y * y);
  auto on_arm = hd::cos(5 * hd::atan2(y, x) - 40 * hd::sqrt(radius)) > 0.3;
  return hd::cast<float>(on_arm && radius < 0.46);
}

void simulate(const Settings& settings) {
  auto device = settings.device.empty() ? hd::Device::best() : hd::Device::find(settings.device);
  const std::filesystem::path folder = settings.output;
  std::filesystem::create_directories(folder);
  const int n = settings.size;
  fmt::print("Heat on a plate of {0} x {0} cells, {1} steps, on {2}\n", n, settings.steps,
             device.name());
  std::fflush(stdout);

  hd::Field<float, 2> u(device, {n, n}, hd::Boundary::periodic());
  hd::Field<float, 2> heater(device, {n, n});
  u.set_name("u");
  heater.set_name("heater");
  heater = spiral(u, n);

  hd::Program step([&] {
    auto laplacian = u(1, 0) + u(-1, 0) + u(0, 1) + u(0, -1) - 4 * u;
    u += 0.2 * laplacian + cooling * (heater - u);
  });
  step.set_name("heat");
  example::write_text(folder / "heat.cl", step.source());
  if (settings.dump) fmt::print("{}", step.source());

  step.run();  // builds the kernel, which is kept out of the timing
  const std::int64_t timed_steps = settings.steps - 1;
  const double seconds = example::run_with_progress(device, step, timed_steps).count();
  if (timed_steps > 0)
    fmt::print("{:.2f} s, {:.2f} Gcell/s\n", seconds,
               1e-9 * n * n * static_cast<double>(timed_steps) / seconds);

  // Diffusion only moves heat, so the mean follows from the heater's area alone.
  const double cells = 1.0 * n * n;
  const double warmed = 1 - std::pow(1 - cooling, static_cast<double>(settings.steps));
  fmt::print("Mean temperature {:.4f}; the energy balance gives {:.4f}\n", hd::sum(u).get() / cells,
             warmed * hd::sum(heater).get() / cells);

  example::write_png(folder / "heat.png", u.read(), n);
  fmt::print("Wrote {} and its kernel, {}\n", (folder / "heat.png").string(),
             (folder / "heat.cl").string());
}

}  // namespace

int main(int argc, char** argv) try {
  Settings settings;
  CLI::App app("Warms a plate with a spiral heater, and draws its temperature.", "heat");
  app.option_defaults()->always_capture_default();
  app.add_option("--size", settings.size, "Cells along an edge")->check(CLI::Range(1, 1 << 15));
  app.add_option("--steps", settings.steps, "Time steps")->check(CLI::Range(1, 1'000'000'000));
  app.add_option("--device", settings.device, "gpu, cpu, fpga, an index or part of a name");
  app.add_option("--output", settings.output, "Folder for the picture and the kernel")
      ->type_name("DIR");
  app.add_flag("--dump", settings.dump, "Also print the kernel");
  CLI11_PARSE(app, argc, argv);
  simulate(settings);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "heat: {}\n", error.what());
  return 1;
}
