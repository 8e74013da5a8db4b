#include "survey.hpp"

#include <fmt/format.h>

#include <chrono>
#include <random>
#include <thread>

#include "runtime/tuning/trial_run.hpp"
#include "steps.hpp"
#include "timings.hpp"

namespace bench::fit {
namespace {

using hd::detail::ProgramPlans;
using hd::detail::TileShape;

struct Job {
  Timing timing;
  std::shared_ptr<ProgramPlans> plans;
};

/// The best first, so that a survey that is cut short has those.
std::vector<TileShape> drawn_tiles(ProgramPlans& plans, const Survey& request) {
  const hd::detail::Stencils& stencils = plans.tiler().stencils();
  const hd::detail::Context context(plans.inventory(), {}, plans.device()->target());
  std::vector<std::pair<double, TileShape>> all;
  std::mt19937 dice(request.seed);
  std::normal_distribution<double> doubt(0, 0.2);
  for (const int depth : {1, 2, 3, 4, 5, 6, 8, 12, 16}) {
    for (const auto& tile : rate_tiles(stencils, depth, context, hd::detail::Variants::all))
      all.emplace_back(
          std::log(tile.cycles_per_step) + (all.size() % 2 == 0 ? doubt(dice) : doubt(dice) / 4),
          tile.shape);
  }
  std::ranges::sort(all);
  std::vector<TileShape> shapes;
  for (const auto& [rank, shape] : all) {
    if (std::ssize(shapes) < request.tiles_a_step) shapes.push_back(shape);
  }
  return shapes;
}

void time_tile(Job job) {
  constexpr double long_enough = 0.004;
  const TileShape& shape = job.timing.shape;
  const auto plans = job.plans->variant(hd::detail::Tuning{.tile = shape, .tiles_runs = false});
  const hd::detail::Route two_passes = plans->route(2L * shape.depth);
  two_passes.prepare(*plans->device());
  hd::detail::TrialRun trial(*plans, 0);
  trial.run(*plans, two_passes);
  const std::int64_t times =
      std::clamp<std::int64_t>(std::llround(long_enough / trial.run(*plans, two_passes)), 1,
                               solvers::longest_run / two_passes.steps);
  const hd::detail::Route route = plans->route(times * two_passes.steps);
  job.timing.microseconds = 1e6 * std::min(trial.run(*plans, route), trial.run(*plans, route)) /
                            static_cast<double>(route.steps);
  const auto [registers, spilled] = route.executables().front()->resources(0);
  job.timing.registers = registers;
  job.timing.spilled_bytes = static_cast<int>(spilled);
  fmt::print("{}\n", line_of(job.timing));
}

}  // namespace

void survey(const Survey& request) {
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(request.seconds);
  const hd::Device device = hd::Device::best();
  std::vector<solvers::SolverPointer> steps;
  std::multimap<int, Job> by_rank;
  const std::string dialect = device.info().dialect == hd::Dialect::cuda ? "cuda" : "opencl";
  for (const std::string& name : request.steps) {
    std::vector<TileShape> shapes;
    for (const Timing& old : request.again) {
      if (old.step == name && old.dialect == dialect) shapes.push_back(old.shape);
    }
    if (shapes.empty() && !request.again.empty()) continue;
    steps.push_back(make_step(name, device));
    steps.back()->start();
    const auto plans = plans_of(*steps.back());
    if (shapes.empty()) shapes = drawn_tiles(*plans, request);
    for (int rank = 0; const TileShape& shape : shapes)
      by_rank.insert({rank++, {{name, dialect, shape}, plans}});
  }
  fmt::print("{}\n", timings_header);
  // The builds run side by side, and a trial run has the device to itself.
  std::mutex mutex;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !by_rank.empty() && std::chrono::steady_clock::now() < end;
         lock.lock()) {
      const Job job = by_rank.extract(by_rank.begin()).mapped();
      lock.unlock();
      try {
        time_tile(job);
      } catch (const hd::Error& error) {
        fmt::print(stderr, "{}: {}\n", line_of(job.timing), error.what());
      }
    }
  };
  std::vector<std::jthread> builders(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::jthread& builder : builders) builder = std::jthread(work);
}

}  // namespace bench::fit
