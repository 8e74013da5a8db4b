// Arithmetic on half-open boxes of cells.
#pragma once

#include <algorithm>
#include <vector>

#include "generator/graph/access.hpp"

namespace heddle::detail {

/// One for each rank.
using Boxes = std::vector<Box>;

inline Box overlap(Box a, const Box& b) {
  for (int axis = 0; axis < max_rank; ++axis) a[axis] = overlap(a[axis], b[axis]);
  return a;
}

inline Shape shape_of(const Box& box, int rank) {
  Shape shape{rank};
  for (int axis = 0; axis < rank; ++axis)
    shape.extents[axis] = is_empty(box) ? 0 : box[axis].size();
  return shape;
}

}  // namespace heddle::detail
