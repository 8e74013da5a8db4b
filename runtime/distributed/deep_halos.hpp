// Lets a rank take several steps between exchanges, by computing its halo's cells too. Wrong values
// creep in from a window's ends at each step, and must not reach the rank's own cells.
#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

struct DeepHalos {
  int steps = 1;
  Coordinates depth{};
  /// Those that are swept, read or swapped.
  std::vector<const Grid*> grids = {};
};

/// For `steps`, or for fewer if `is_thrifty` and the halos would be a large part of a box. It gives
/// one step unless the nodes are stencils over one shape, and `PointwiseItems`.
DeepHalos deep_halos(const StepGraph& graph, int steps, bool is_thrifty);

}  // namespace heddle::detail
