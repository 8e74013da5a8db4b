// Adds the terms of the derivatives to a graph's formula.
//
//   v.1 = u.0[x] * u.0[x+1]
//
//   forward:   dv.1 = du.0[x] * u.0[x+1] + du.0[x+1] * u.0[x]
//   backward:  u.0[x] gets dv.1[x] * u.0[x+1];  u.0[x+1] gets dv.1[x] * u.0[x]
#pragma once

#include "generator/adjoint/activity.hpp"

namespace heddle::detail::autodiff {

/// For each operation that is active, the derivative of its `value`, weighted; or `no_term`.
std::vector<TermId> forward_terms(ValueGraph& graph, const Activity& activity);

/// Operations that follow each other over one shape, and do not read each other's results. They are
/// gone through together, so that what they share is done once. A swap stands alone, and a linear
/// map is in none.
struct BackwardGroup {
  /// What a read or a gather gets. It is 0 beyond the operations' cells.
  struct Flow {
    TermId read = no_term;
    TermId amount = no_term;
  };
  std::vector<const Operation*> operations;  // the last first
  std::vector<Flow> flows = {};
  /// Those that hand the derivative by their result on as it is, to the value that they replace.
  std::vector<const Operation*> transparent = {};
};

/// The last first.
std::vector<BackwardGroup> backward_groups(ValueGraph& graph, const Activity& activity);

/// Whether the terms read the derivative of its result from a copy of just its own cells.
bool has_own_seed(const ValueGraph& graph, const Operation& operation);

/// Whether a cell lies in the shape, along the axes that do not wrap; or `no_term`.
TermId is_among(Formula& formula, const Shape& shape, std::uint8_t wraps);

}  // namespace heddle::detail::autodiff
