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

inline bool lies_in(const Box& inner, const Box& outer) {
  return is_empty(inner) || overlap(inner, outer) == inner;
}

inline bool any_overlaps(const Boxes& boxes, const Box& other) {
  return std::ranges::any_of(boxes, [&](const Box& box) { return !is_empty(overlap(box, other)); });
}

inline Coordinates corner_of(const Box& box) {
  return {box[0].begin, box[1].begin, box[2].begin, box[3].begin};
}

inline Box hull_of(const Boxes& boxes) {
  Box all{};
  for (const Box& box : boxes) all = hull(all, box);
  return all;
}

/// From a list of boxes for each rank, rounds of one box for each, in which no cell comes twice.
std::vector<Boxes> in_rounds(const std::vector<Boxes>& lists);

/// Each move by whole turns round a grid that takes some of its `cells` into the window.
std::vector<Coordinates> turns_into(const Box& window, const Box& cells, const Shape& grid);

inline Shape shape_of(const Box& box, int rank) {
  Shape shape{rank};
  for (int axis = 0; axis < rank; ++axis)
    shape.extents[axis] = is_empty(box) ? 0 : box[axis].size();
  return shape;
}

}  // namespace heddle::detail
