#include "gradients.hpp"

#include <fmt/format.h>

#include <regex>
#include <stdexcept>

#include "../timing.hpp"
#include "catalogue.hpp"
#include "schemes/schemes.hpp"

namespace bench::solvers {
namespace {

struct Differentiated {
  SolverPointer (*construct)(const Problem&);
  std::map<std::string, Extents> extents;  // on a GPU, such that JAX can keep 200 steps
};

const std::map<std::string, Differentiated>& differentiated_solvers() {
  // clang-format off
  static const std::map<std::string, Differentiated> all = {
      {"acoustic",          {acoustic,          {{"gpu", {320, 320, 256}}, {"tiny", {37, 26, 23}}}}},
      {"fdtd_design",       {fdtd_design,       {{"gpu", {4096, 4096, 1}}, {"tiny", {64, 48, 1}}}}},
      {"cahn_hilliard",     {cahn_hilliard,     {{"gpu", {4096, 4096, 1}}, {"tiny", {64, 48, 1}}}}},
      {"shallow_water",     {shallow_water,     {{"gpu", {2048, 2048, 1}}, {"tiny", {131, 45, 1}}}}},
      {"lattice_boltzmann", {lattice_boltzmann, {{"gpu", {128, 128, 128}}, {"tiny", {32, 24, 20}}}}}};
  // clang-format on
  return all;
}

struct GradientRun {
  std::string solver, size = "gpu";
  int steps = 200;
  std::int64_t memory_bytes = 0;
  std::filesystem::path folder;
  bool is_untimed = false, reports = false, prints_source = false;
};

double repeated_runs_in(const std::string& report) {
  std::smatch found;
  if (!std::regex_search(report, found, std::regex("([0-9.]+) forward runs")))
    throw std::runtime_error("the report does not give the repeated steps");
  return std::stod(found[1]);
}

// Each run goes on from the fields that the last has left, so that only its own work is timed.
std::vector<double> seconds_a_run(Solver& solver, Solver& untiled,
                                  const hd::Adjoint<double>& adjoint, const hd::Device& device,
                                  int steps) {
  const auto contender = [&](Solver& own, auto run) -> Contender {
    return [&own, &device, run](int) {
      own.program().set_steps_run(0);
      run();
      device.wait();
    };
  };
  return race({contender(solver, [&] { adjoint.run(steps); }),
               contender(untiled, [&] { untiled.run(steps); })},
              {steps > 200 ? 1 : 5, 1});
}

void time_gradient(const GradientRun& run) {
  const Differentiated& entry = differentiated_solvers().at(run.solver);
  const hd::Device device = hd::Device::best();
  Problem problem{device, entry.extents.at(run.size), {}, std::max(run.steps, longest_run)};
  const SolverPointer solver = entry.construct(problem);
  problem.options.tile_depth = 1;
  const SolverPointer untiled = entry.construct(problem);
  Objective objective;
  solver->define(objective);
  if (!run.prints_source) {
    solver->start();
    untiled->start();
  }
  const std::int64_t bytes_before = device.allocated_bytes();
  const hd::Adjoint adjoint(solver->program(), objective.loss, objective.inputs,
                            {run.memory_bytes});
  if (run.prints_source) return fmt::print("{}{}", adjoint.report(), adjoint.source());

  const double loss = adjoint.run(run.steps).get();
  const std::int64_t bytes = device.allocated_bytes() - bytes_before;
  Results gradient(Results::Cells::sample, run.steps, run.folder);
  objective.show_gradient(gradient);
  check_finite(gradient.values());

  const auto seconds = run.is_untimed
                           ? std::vector<double>(2)
                           : seconds_a_run(*solver, *untiled, adjoint, device, run.steps);
  if (run.reports) fmt::print(stderr, "{}", adjoint.report());
  fmt::print(R"({{"device": "{}", "extents": [{}], "loss": {}, "ms": {}, "forward_ms": {}, )"
             R"("bytes": {}, "repeated_runs": {}}})"
             "\n",
             device.name(), fmt::join(problem.extents, ", "), loss, 1e3 * seconds[0] / run.steps,
             1e3 * seconds[1] / run.steps, bytes, repeated_runs_in(adjoint.report()));
}

}  // namespace

void add_gradients_command(CLI::App& app) {
  const auto run = std::make_shared<GradientRun>();
  CLI::App& command = *app.add_subcommand("gradient", "Time a gradient, and print a line of JSON");
  command.add_option("solver", run->solver)
      ->required()
      ->check(CLI::IsMember(differentiated_solvers()));
  command.add_option("--size", run->size, "The grid")->check(CLI::IsMember({"gpu", "tiny"}));
  command.add_option("--steps", run->steps)->check(CLI::PositiveNumber);
  command.add_option("--memory", run->memory_bytes, "The budget in bytes (default: what is free)");
  command.add_option("--save", run->folder, "Write samples of the gradient as DIR/NAME.npy")
      ->type_name("DIR");
  command.add_flag("--untimed", run->is_untimed, "Run it once, and give times of 0");
  command.add_flag("--report", run->reports, "Also print the report");
  command.add_flag("--source", run->prints_source, "Only print the report and the kernels");
  command.callback([run] { time_gradient(*run); });
}

}  // namespace bench::solvers
