#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "gradients.hpp"
#include "ratios.hpp"

namespace bench::solvers {
namespace {

constexpr const char* species_row = "species";

struct Settings {
  std::vector<std::string> solvers;
  std::string device, size, json, results_folder;
  hd::Options options;
  double tuning_seconds = 0;
  bool alone = false, list = false, source = false, report = false, build_only = false;
};

void describe_pins(CLI::App& app, hd::Options& options) {
  CLI::App& pins =
      *app.add_option_group("Pins", "Parts of the schedule (default: Heddle's choice)");
  pins.add_option("--width", options.vector_width, "Cells in a vector");
  pins.add_option("--tile-depth", options.tile_depth, "Steps in a pass; 1 turns tiles off");
  pins.add_option("--group", options.group, "Work-items in a group, as X,Y")->delimiter(',');
  pins.add_option("--rows", options.rows, "Rows along y that an item takes");
  pins.add_option("--march", options.march, "Cells along the last axis that an item takes");
  pins.add_option("--in-place", options.in_place, "Whether to stream in place");
  pins.add_flag("--unchecked", options.unchecked, "Leave out the guards");
}

void describe_flags(CLI::App& app, Settings& settings, const std::vector<std::string>& names) {
  app.add_option("solvers", settings.solvers, "What to run (default: all)")
      ->check(CLI::IsMember(names));
  app.add_option("--device", settings.device, "gpu, cpu, an index or part of a name");
  app.add_option("--size", settings.size, "The grids (default: those for the kind of device)")
      ->check(CLI::IsMember({"gpu", "cpu", "tiny"}));
  app.add_option("--json", settings.json, "Also write the table here")->type_name("FILE");
  app.add_option("--save", settings.results_folder,
                 "Write samples of the results as DIR/SOLVER/NAME.npy")
      ->type_name("DIR");
  app.add_option("--tuned", settings.tuning_seconds, "Also run each solver tuned, for this long")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber);
  app.add_flag("--alone", settings.alone, "Leave out the runs with tiles off and with OpenMP");

  CLI::App& instead = *app.add_option_group("Instead of timing")->require_option(0, 1);
  instead.add_flag("--list", settings.list, "Print each solver's sizes, as a line of JSON");
  instead.add_flag("--source", settings.source, "Print the kernels of a timed batch");
  instead.add_flag("--report", settings.report, "Print each Program's report");
  instead.add_flag("--build-only", settings.build_only, "Only build the kernels, into the cache");
  describe_pins(app, settings.options);
}

Trial trial_for(const Settings& settings) {
  const hd::Device device =
      settings.device.empty() ? hd::Device::best() : hd::Device::find(settings.device);
  const std::map<std::string, Size> sizes = {
      {"gpu", Size::gpu},
      {"cpu", Size::cpu},
      {"tiny", Size::tiny},
      {"", device.info().kind == hd::DeviceKind::gpu ? Size::gpu : Size::cpu}};
  return {device,          sizes.at(settings.size), settings.options,
          !settings.alone, settings.tuning_seconds, settings.results_folder};
}

void print_sizes(const Entry& entry, const Trial& trial) {
  const Scale scale = entry.scale(trial.size);
  fmt::print(R"({{"name": "{}", "extents": [{}], "batch_steps": {}, "checked_steps": {}, )"
             R"("has_peers": {}, "held_back": {}, "on_gpu": {}}})"
             "\n",
             entry.name, fmt::join(scale.extents, ", "), scale.batch_steps, entry.checked_steps,
             entry.role != Role::variant, entry.role == Role::held_back,
             trial.device.info().kind == hd::DeviceKind::gpu);
}

void inspect(const Entry& entry, const Trial& trial, const Settings& settings) {
  if (settings.list) return print_sizes(entry, trial);
  if (settings.build_only) return build_kernels(entry, trial);
  const SolverPointer solver = entry.make(trial.device, trial.size, trial.options);
  if (settings.report) solver->start();
  const hd::Program& step = solver->program();
  fmt::print("// {}\n{}\n", entry.name,
             settings.report ? step.report() : step.source(entry.scale(trial.size).batch_steps));
}

void write(const std::string& path, const std::string& text) {
  if (!path.empty() && !(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

// A missed target is only reported, since times vary. A wrong result fails the run.
int time_solvers(const Trial& trial, const Settings& settings) {
  Report report(trial.device.name(), 0, trial.options.vector_width);
  Measurements measured;
  for (const std::string& name : settings.solvers) {
    write(settings.json, report.json());  // so that a run that is cut short leaves its rows
    try {
      if (name == species_row) {
        add_species_scaling(report);
      } else {
        const Measurement& measurement = measured[name] = measure(entry_named(name), trial);
        for (const Row& row : measurement.rows) report.add(row);
      }
    } catch (const std::exception& error) {
      report.add(Failure{name, error.what()});
    }
  }
  add_ratios(measured, report);
  write(settings.json, report.json());
  return report.has_failures() ? 1 : 0;
}

int run(const Settings& settings) {
  const Trial trial = trial_for(settings);
  if (!settings.list && !settings.source && !settings.report && !settings.build_only)
    return time_solvers(trial, settings);
  for (const std::string& name : settings.solvers) {
    if (name != species_row) inspect(entry_named(name), trial, settings);
  }
  return 0;
}

std::vector<std::string> all_names() {
  std::vector<std::string> names;
  for (const Entry& entry : catalogue()) names.emplace_back(entry.name);
  names.emplace_back(species_row);
  return names;
}

}  // namespace
}  // namespace bench::solvers

int main(int argc, char** argv) try {
  CLI::App app("Times whole solvers, written as their textbooks write them.", "heddle-solvers");
  const std::vector<std::string> names = bench::solvers::all_names();
  bench::solvers::Settings settings;
  bench::solvers::describe_flags(app, settings, names);
  bench::solvers::add_gradients_command(app);
  CLI11_PARSE(app, argc, argv);
  if (!app.get_subcommands().empty()) return 0;
  if (settings.solvers.empty()) settings.solvers = names;
  return bench::solvers::run(settings);
} catch (const std::exception& error) {
  fmt::print(stderr, "heddle-solvers: {}\n", error.what());
  return 1;
}
