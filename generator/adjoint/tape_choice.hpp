// Which values a step stores for its derivative, and which are computed again from those. It is the
// cut of fewest bytes between what the step starts from and what the derivative reads.
#pragma once

#include "generator/adjoint/value_graph.hpp"

namespace heddle::detail::autodiff {

struct TapeChoice {
  /// No run changes the members that are not `written`, so those need no storing.
  TapeChoice(const ValueGraph& graph, std::span<const ValueId> wanted, const MemberFlags& written);

  // Each in order.
  std::vector<ValueId> constant, stored, recomputed;
};

}  // namespace heddle::detail::autodiff
