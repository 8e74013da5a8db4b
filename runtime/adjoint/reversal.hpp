// Runs a Program forwards and its adjoint backwards, within some memory.
#pragma once

#include "generator/adjoint/checkpoint_plan.hpp"
#include "runtime/adjoint/derivation.hpp"
#include "runtime/adjoint/saved_state.hpp"
#include "runtime/adjoint/tape_stack.hpp"

namespace heddle::detail::autodiff {

class Reversal {
 public:
  /// `loss` assigns `total`.
  Reversal(const ProgramRef& step, const ProgramRef& loss, std::span<const ViewRef> inputs,
           const ViewRef& total);

  /// Throws, before any step, if the budget is too small. With 0 it takes what the device has free.
  void run(std::int64_t steps, std::int64_t budget, Where where);
  /// With the last run.
  std::string report();

  Derivation derivation;

 private:
  RunMemory memory() const;
  /// Of the present plan.
  double run_bytes() const;
  double free_bytes() const;
  void make_room(std::int64_t steps, std::int64_t budget, Where where);
  void reserve(const CheckpointPlan& plan);
  /// From the first step of a block to the end of the last before `end`, which it tapes.
  void descend(std::int64_t block, std::int64_t end, bool is_repeated, Where where);
  void advance(std::int64_t steps, bool are_repeated, Where where);
  void go_back(Where where);

  ProgramState& step_;
  ViewRef total_;
  TapeStack tapes_, loss_tapes_;
  std::vector<GridRef> carried_, changed_;
  double working_bytes_;
  bool prints_ = false, sums_in_order_ = false;

  std::optional<CheckpointPlan> plan_;
  std::vector<SavedState> checkpoints_;
  std::vector<std::int64_t> saved_blocks_;  // at whose start the first checkpoints are
  std::optional<SavedState> end_;
  std::int64_t repeated_steps_ = 0;
};

}  // namespace heddle::detail::autodiff
