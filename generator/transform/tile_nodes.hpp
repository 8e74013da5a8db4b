// Makes one node, which is one kernel of overlapping tiles, of several nodes or several steps.
//
//   v.2 = over 8, reads u.1[x+1 wrap]
//   u.3 = over 8, reads v.2[x-1 wrap]    ->    v.2, u.3, by tiles on u.1
#pragma once

#include "generator/schedule/tile_shape.hpp"
#include "generator/transform/stencils.hpp"

namespace heddle::detail {

struct TiledSpan {
  NodeSpan span;
  TileShape shape;
  /// Fewer than the shape's depth are cut into the same tiles, and so reduce in the same order.
  int steps = 1;
};

/// The spans are in order, and have no obstacle. Throws if the device cannot run a tile.
StepGraph with_tile_nodes(StepGraph graph, std::span<const TiledSpan> spans,
                          const Context& context);

}  // namespace heddle::detail
