// The terms of a graph's derivative in one direction.
#pragma once

#include "generator/adjoint/linearise.hpp"
#include "generator/adjoint/tape_choice.hpp"

namespace heddle::detail::autodiff {

struct Linearised {
  /// Adds them to the graph's formula.
  Linearised(ValueGraph& graph, const Activity& activity, bool is_backward);

  std::vector<TermId> terms;          // forwards
  std::vector<BackwardGroup> groups;  // backwards
  Wanted wanted;
};

}  // namespace heddle::detail::autodiff
