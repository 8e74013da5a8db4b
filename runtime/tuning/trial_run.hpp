// Runs a Program on copies of what it writes, to time it.
#pragma once

#include "runtime/program/program_plans.hpp"

namespace heddle::detail {

/// False if a step that the user has not asked for could print, or take a subscript out of range.
bool is_safe_to_try(const StepGraph& graph);

/// Holds the device's lock, and puts the user's buffers back when it ends. A check that fails in it
/// is not the user's failure.
class TrialRun {
 public:
  /// The grids must be settled. Throws if the device has no room for the copies.
  TrialRun(const ProgramPlans& plans, std::int64_t step_index);
  ~TrialRun();
  TrialRun(const TrialRun&) = delete;
  TrialRun& operator=(const TrialRun&) = delete;

  /// Runs a prepared route from the user's values, and returns the seconds that it took.
  double run(const ProgramPlans& plans, const Route& route);

 private:
  void put_back();

  DeviceState& device_;
  std::unique_lock<std::recursive_mutex> guard_;
  std::int64_t step_index_;
  std::optional<Failure> earlier_failure_;
  std::vector<std::pair<GridRef, BufferRef>> originals_;
};

}  // namespace heddle::detail
