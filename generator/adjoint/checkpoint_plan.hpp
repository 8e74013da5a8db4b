// Where a run that is to be gone through backwards keeps its states: Griewank's binomial rule, over
// blocks of steps that are taped as a whole.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

namespace heddle::detail::autodiff {

struct CheckpointPlan {
  std::int64_t steps = 0;
  std::int64_t block = 1;  // the steps in each but the first, which may have fewer
  std::int64_t checkpoints = 0;

  std::int64_t blocks() const { return (steps + block - 1) / block; }
  std::int64_t first_step_of(std::int64_t number) const;
  /// The steps that are run beyond the first time.
  std::int64_t repeated_steps() const;
};

/// With a checkpoint here and so many in all, how far to go towards the end of so many blocks
/// before the next.
std::int64_t blocks_to_advance(std::int64_t blocks, std::int64_t checkpoints);

struct RunMemory {
  /// Of so many steps in a row. It does not fall with them.
  std::function<double(std::int64_t)> tape_bytes;
  double checkpoint_bytes = 0;
  /// Of the state after the last step, which is kept if any is run again.
  double end_bytes = 0;

  double bytes_for(const CheckpointPlan& plan) const;
  double least_bytes(std::int64_t steps) const;
  /// The plan that repeats fewest steps.
  std::optional<CheckpointPlan> plan_within(double bytes, std::int64_t steps) const;
};

}  // namespace heddle::detail::autodiff
