// Decides whether a step is made of bounded stencils over one domain, which is what a time tile
// needs.
#pragma once

#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

struct TiledCells {
  Shape domain;
  std::array<bool, max_rank> wraps{};
  /// The cells at which no view ends and no read meets a boundary, as far as that is a box.
  Box interior;
};

struct Stencils : TiledCells {
  /// Why the step cannot be tiled, in a user's words; or empty.
  std::string obstacle;
};

Stencils stencils_of(const StepGraph& graph, const Context& context);

}  // namespace heddle::detail
