#include "runtime/tuning/trial_run.hpp"

#include <chrono>

#include "elements/fail.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {

TrialRun::TrialRun(const ProgramPlans& plans, std::int64_t step_index)
    : device_(*plans.device()),
      guard_(device_.lock()),
      step_index_(step_index),
      earlier_failure_(device_.check_results().take()) {
  try {
    for (const auto& entry : plans.inventory().grids) {
      if (!entry.written) continue;
      BufferRef copy = device_.allocate(entry.grid->bytes(),
                                        [&] { return "a trial copy of " + describe(*entry.grid); });
      originals_.emplace_back(entry.grid,
                              std::exchange(storage_of(*entry.grid).buffer, std::move(copy)));
    }
  } catch (const Error&) {
    put_back();
    throw;
  }
}

TrialRun::~TrialRun() { put_back(); }

void TrialRun::put_back() {
  for (auto& [grid, original] : originals_) {
    device_.release(std::exchange(storage_of(*grid).buffer, std::move(original)), false);
  }
  try {
    device_.check_results().take();
  } catch (const Error&) {
    // The device fails again for whoever uses it next.
  }
  if (earlier_failure_) device_.check_results().hold(*earlier_failure_);
}

double TrialRun::run(const ProgramPlans& plans, const Route& route) {
  for (const auto& [grid, original] : originals_)
    device_.copy(*original, *storage_of(*grid).buffer);
  device_.backend().finish();
  RunClock clock{step_index_, std::vector<std::int64_t>(plans.inlined().size())};
  bool is_displaced = false;
  const auto start = std::chrono::steady_clock::now();
  plans.run(route, clock, is_displaced,
            [](int) { internal_error("a trial run runs another Program"); });
  device_.backend().finish();
  device_.stopwatch().collect();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace heddle::detail
