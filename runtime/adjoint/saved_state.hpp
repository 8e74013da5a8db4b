#pragma once

#include "runtime/adjoint/sequence.hpp"

namespace heddle::detail::autodiff {

/// The grids that a step changes, and whose values a later one needs.
std::vector<GridRef> carried_grids(ProgramState& program, Sequence& sequence);
/// Those, and the others that it changes and the user can see.
std::vector<GridRef> changed_grids(ProgramState& program, std::span<const GridRef> carried);
double bytes_of(std::span<const GridRef> grids);

/// A copy of some grids, and of a Program's counts of steps.
class SavedState {
 public:
  SavedState(const ProgramState& program, std::span<const GridRef> grids);

  void save(Where where);
  void restore(Where where) const;

 private:
  const StepWatch* watch_;
  std::vector<std::pair<ViewRef, ViewRef>> copies_;  // each after its original
  std::vector<std::int64_t> counts_;
};

}  // namespace heddle::detail::autodiff
