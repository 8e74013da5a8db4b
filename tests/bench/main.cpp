#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <exception>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

struct Workload {
  const char* name;
  Rows (*run)(Setup&);
  bool is_tunable = false;
};

constexpr auto workloads = std::to_array<Workload>({
    {"triad", triad},
    {"dot", dot},
    {"launch", launch},
    {"heat2d", heat2d},
    {"heat3d", heat3d},
    {"heat2d_tiled", heat2d_tiled, true},
    {"heat3d_tiled", heat3d_tiled, true},
    {"heat3d_mixed", heat3d_mixed, true},
    {"heat3d_sizes", heat3d_sizes},
    {"lbm", lbm, true},
    {"lbm_half", lbm_half, true},
    {"lbm_in_place", lbm_in_place},
    {"lbm_half_in_place", lbm_half_in_place},
    {"cg", conjugate_gradients, true},
    {"converging_loops", converging_loops},
    {"wave", wave, true},
    {"fdtd", fdtd, true},
    {"transfer", transfer},
    {"pipeline", pipeline},
    {"wind_tunnel", wind_tunnel},
    {"wind_tunnel_half", wind_tunnel_half},
    {"scan", scan},
    {"sort", sort},
    {"sort_by_key", sort_by_key},
    {"histogram", histogram},
    {"particles", particles},
    {"deposit", deposit},
    {"lennard_jones", lennard_jones},
    {"generate", generate},
    {"large_tree", large_tree},
    {"endurance", endurance},
    {"acl", acl},
});

struct Settings {
  std::vector<std::string> workloads;
  std::string json;
  std::string device;
  double width = 0;  // as an int, CLI11 would read 010 as 8
  double tuning_seconds = 0;
};

void describe_flags(CLI::App& app, Settings& settings) {
  std::vector<std::string> names(workloads.size());
  std::ranges::transform(workloads, names.begin(), &Workload::name);
  app.add_option("workloads", settings.workloads, "What to run (default: all)")
      ->check(CLI::IsMember(names));
  app.add_option("--json", settings.json, "Also write the results here")->type_name("FILE");
  app.add_option("--device", settings.device, "gpu, cpu, fpga, an index or part of a name");
  app.add_option("--tune", settings.tuning_seconds,
                 "Also run the solvers tuned, for this long each")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber);
  app.add_option("--width", settings.width, "The programs' vector width (default: Heddle's choice)")
      ->check(CLI::IsMember({1.0, 2.0, 4.0, 8.0, 16.0}));
}

void write(const std::string& path, const std::string& text, std::ios::openmode mode) {
  if (!(std::ofstream(path, mode) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

void add_tuned(Report& report, const Row& untuned, Row tuned) {
  tuned.name += " tuned";
  report.add(tuned);
  report.add({"  untuned of that", untuned.unit, untuned.heddle, tuned.heddle, at_least(0.85)});
}

// A missed target is only reported, since times vary. A wrong result fails the run.
int run(const Settings& settings) {
  Setup setup{settings.device.empty() ? hd::Device::best() : hd::Device::find(settings.device), {}};
  setup.options.vector_width = static_cast<int>(settings.width);
  if (!settings.json.empty()) write(settings.json, "", std::ios::app);  // fail before the long part

  Report report(setup.device.name(), measure_bandwidth(setup), setup.options.vector_width);
  for (const Workload& workload : workloads) {
    if (!settings.workloads.empty() && std::ranges::count(settings.workloads, workload.name) == 0)
      continue;
    try {
      setup.tuning_seconds = 0;
      const Rows rows = workload.run(setup);
      for (const Row& row : rows) report.add(row);
      setup.tuning_seconds = settings.tuning_seconds;
      if (workload.is_tunable && setup.tuning_seconds > 0)
        add_tuned(report, rows.front(), workload.run(setup).front());
    } catch (const cl::Error& error) {
      report.add(Failure{workload.name, fmt::format("{} gave {}", error.what(), error.err())});
    } catch (const std::exception& error) {
      report.add(Failure{workload.name, error.what()});
    }
  }
  if (!settings.json.empty()) write(settings.json, report.json(), std::ios::trunc);
  return report.has_failures() ? 1 : 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  CLI::App app("Times plain Heddle code beside hand-written OpenCL.", "heddle-bench");
  bench::Settings settings;
  bench::describe_flags(app, settings);
  CLI11_PARSE(app, argc, argv);
  return bench::run(settings);
} catch (const std::exception& error) {
  fmt::print(stderr, "heddle-bench: {}\n", error.what());
  return 1;
}
