#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>

#include "../timing.hpp"
#include "loops/loops.hpp"

namespace bench::solvers {
namespace {

constexpr bool has_openmp = BENCH_HAS_OPENMP;  // loops on one thread would be no fair rival
constexpr double timing_seconds = 0.3;
// Two runs of one schedule differ by this much, which is not to count as slower.
constexpr double timing_noise = 0.03;

struct Rival {
  std::string label;
  Target target;  // for the default's speed over this one's
  Contender contender;
};

double seconds_of(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

bool is_cache_off() {
  const char* cache = std::getenv("HEDDLE_CACHE");
  return cache != nullptr && std::string_view(cache) == "off";
}

Values shown(const Solver& solver, Results results) {
  solver.show(results);
  return results.values();
}

Values sample(const Solver& solver, const Entry& entry) {
  return shown(solver, {Results::Cells::sample, entry.checked_steps});
}

Contender running(std::shared_ptr<Solver> solver, const hd::Device& device) {
  return [solver = std::move(solver), device](int steps) {
    solver->program().set_steps_run(0);  // starts the series and the wavelet again
    solver->run(steps);
    device.wait();
  };
}

std::shared_ptr<Solver> started(const Entry& entry, const Trial& trial,
                                const hd::Options& options) {
  std::shared_ptr<Solver> solver = entry.make(trial.device, trial.size, options);
  solver->start();
  return solver;
}

Rival checked_rival(const std::string& label, Target target, const std::shared_ptr<Solver>& solver,
                    const Entry& entry, const Trial& trial, const Values& expected) {
  solver->run(entry.checked_steps);
  check_agreement("from " + label, sample(*solver, entry), expected);
  return {label, target, running(solver, trial.device)};
}

std::optional<Rival> openmp_rival(const Entry& entry, const Trial& trial) {
  static const std::map<std::string_view, loops::TwinPointer (*)(const loops::Start&)> twins = {
      {"euler3d", loops::euler3d},
      {"stencil27", loops::stencil27},
      {"diffusion", loops::diffusion},
      {"heat_energy", loops::heat_energy},
      {"cahn_hilliard", loops::cahn_hilliard},
      {"fdtd_bare", loops::fdtd_bare}};
  if (!has_openmp || trial.device.info().kind != hd::DeviceKind::cpu || !twins.contains(entry.name))
    return {};

  const auto solver = started(entry, trial, trial.options);
  const std::shared_ptr<loops::Twin> twin = twins.at(entry.name)(
      {entry.scale(trial.size).extents, shown(*solver, {Results::Cells::all, 0})});
  const Contender contender = [twin](int steps) {
    for (int step = 0; step < steps; ++step) twin->step();
  };
  contender(entry.checked_steps);
  solver->run(entry.checked_steps);
  check_agreement("from OpenMP", twin->values(),
                  shown(*solver, {Results::Cells::all, entry.checked_steps}));
  return Rival{"OpenMP", at_least(1.3), contender};
}

std::vector<Rival> rivals_of(const Entry& entry, const Trial& trial, const Values& expected) {
  std::vector<Rival> rivals;
  if (trial.has_rivals && trial.options.tile_depth == 0) {
    hd::Options untiled = trial.options;
    untiled.tile_depth = 1;
    rivals.push_back(checked_rival("tiles off", at_least(1 - timing_noise),
                                   started(entry, trial, untiled), entry, trial, expected));
  }
  if (trial.tuning_seconds > 0) {
    const auto solver = started(entry, trial, trial.options);
    solver->program().set_name("tuned");  // another Program to the cache, so the default stays so
    solver->program().tune(trial.tuning_seconds);
    rivals.push_back(checked_rival("tuned", at_least(0.85), solver, entry, trial, expected));
  }
  if (trial.has_rivals) {
    if (auto twin = openmp_rival(entry, trial)) rivals.push_back(std::move(*twin));
  }
  return rivals;
}

// The first contender sets the count of batches.
std::vector<double> seconds_a_step(const std::vector<Contender>& contenders, int steps) {
  contenders[0](steps);  // may build kernels
  const double batch = seconds_of([&] { contenders[0](steps); });
  return race(contenders, {static_cast<int>(std::clamp(timing_seconds / batch, 3.0, 9.0)), steps});
}

}  // namespace

Measurement measure(const Entry& entry, const Trial& trial) {
  std::shared_ptr<Solver> solver;
  const double first_seconds = seconds_of([&] {
    solver = started(entry, trial, trial.options);
    solver->run(entry.checked_steps);
    trial.device.wait();
  });

  std::filesystem::path folder;
  if (!trial.results_folder.empty()) {
    folder = trial.results_folder / entry.name;
    std::filesystem::create_directories(folder);
  }
  Values values = shown(*solver, {Results::Cells::sample, entry.checked_steps, folder});
  check_finite(values);

  const std::vector<Rival> rivals = rivals_of(entry, trial, values);
  std::vector<Contender> contenders = {running(solver, trial.device)};
  for (const Rival& rival : rivals) contenders.push_back(rival.contender);
  const auto seconds = seconds_a_step(contenders, entry.scale(trial.size).batch_steps);
  check_finite(sample(*solver, entry));

  const std::string name(entry.name);
  std::vector<Row> rows = {{name, "us/step", 1e6 * seconds[0]},
                           {"  first result", "s", first_seconds}};
  if (name == "euler3d" && trial.size == Size::gpu && is_cache_off())
    rows.back().target = at_most(8);
  for (std::size_t k = 0; k < rivals.size(); ++k)
    rows.push_back({"  over " + rivals[k].label, "step/s", 1 / seconds[0], 1 / seconds[k + 1],
                    rivals[k].target});
  return {seconds[0], std::move(values), std::move(rows)};
}

void build_kernels(const Entry& entry, const Trial& trial) {
  std::vector<hd::Options> schedules = {trial.options};
  if (trial.has_rivals && trial.options.tile_depth == 0)
    schedules.emplace_back(trial.options).tile_depth = 1;
  for (const hd::Options& options : schedules) {
    const auto solver = started(entry, trial, options);
    solver->run(entry.checked_steps);
    check_finite(sample(*solver, entry));
    running(solver, trial.device)(entry.scale(trial.size).batch_steps);
  }
}

}  // namespace bench::solvers
