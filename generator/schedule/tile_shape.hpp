#pragma once

#include <compare>

namespace heddle::detail {

/// All that is free to choose about a time tile. Sizes include the halo.
struct TileShape {
  int depth = 1;  // steps
  int width = 1;  // cells along x that an item takes; on a CPU, a vector
  int rows = 1;   // along y that an item takes
  /// In a group. A CPU's one item goes through them all.
  int items_x = 1;
  int items_y = 1;
  int march = 1;  // planes in a tile's run
  // Only for a GPU.
  int phases = 1;          // barriers a plane: more take less local memory
  int unroll = 1;          // planes in the loop's body, so that registers need not be moved
  int prefetch = 0;        // planes by which loads run ahead
  int has_inner_loop = 0;  // a second body, for the planes that meet no edge
  int resident = 0;        // groups for which the compiler must leave registers, if it can be told
  /// If 0, each cell reads its neighbours' inputs from memory, and needs no halo for them.
  int passes_inputs = 1;
  /// If 1, the tiles leave the points out, and `Repairs` follow them.
  int repairs_points = 0;

  auto operator<=>(const TileShape&) const = default;
};

}  // namespace heddle::detail
