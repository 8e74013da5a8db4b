// The transpose of a stencil is a stencil: what flows to the reads of one value is shifted back,
// and added in one statement over that value's cells.
#pragma once

#include "generator/adjoint/linearise.hpp"
#include "runtime/adjoint/trees.hpp"

namespace heddle::detail::autodiff {

struct Bundle {
  struct Part {
    TermId amount = no_term;
    Coordinates offsets{};  // from a cell of the operation to its cell among the bundle's
  };

  ValueId value = no_value;
  /// Where a cell of the frame lies in the value's grid. Its other axes are summed over.
  std::array<AxisMap, max_rank> axes{};
  Frame frame = {};
  bool is_whole = false;
  std::vector<Part> parts = {};
};

/// Of the flows that go to reads, and not to gathers.
std::vector<Bundle> bundles_of(const ValueGraph& graph, const BackwardGroup& group);

}  // namespace heddle::detail::autodiff
