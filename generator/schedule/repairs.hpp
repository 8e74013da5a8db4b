// A GPU's large tile waits as a whole for each point that it meets. So the tiles may leave
// scattered points out. Their inputs are still there afterwards, and a second kernel takes the same
// steps with the points, in one small tile around each. It replaces every cell that a point can
// reach. Small tiles that overlap store the same bits.
#pragma once

#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

struct Repairs {
  struct List {
    ListedCells listed;
    /// The cells to replace, for a cube at the corner of the list's box.
    Box cells;
  };

  /// `with_points` is of stencils that may be repaired.
  explicit Repairs(Cascade with_points);

  std::int64_t groups() const;
  double cycles(const Target& target) const;

  Cascade cascade;
  std::vector<List> lists;  // in the order of their groups
  TileShape shape;
};

/// What a pass of large tiles spends on the points that it has itself.
double cycles_at_points(const Cascade& cascade, const Target& target);

}  // namespace heddle::detail
