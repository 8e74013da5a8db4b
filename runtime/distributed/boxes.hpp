// Arithmetic on half-open boxes of cells.
#pragma once

#include <algorithm>
#include <utility>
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

/// From a list of boxes for each rank, the first box of every rank, then the second, and so on.
inline std::vector<Boxes> in_rounds(const std::vector<Boxes>& lists) {
  std::vector<Boxes> rounds;
  for (std::size_t rank = 0; rank < lists.size(); ++rank) {
    rounds.resize(std::max(rounds.size(), lists[rank].size()), Boxes(lists.size()));
    for (std::size_t k = 0; k < lists[rank].size(); ++k) rounds[k][rank] = lists[rank][k];
  }
  return rounds;
}

/// Each move by whole turns round a grid that takes some of its `cells` into the window.
inline std::vector<Coordinates> turns_into(const Box& window, const Box& cells, const Shape& grid) {
  if (is_empty(window) || is_empty(cells)) return {};
  std::vector<Coordinates> turns{{}};
  for (int axis = 0; axis < grid.rank; ++axis) {
    const std::int64_t n = grid[axis];
    const std::int64_t first = floor_div(window[axis].begin - cells[axis].end, n) + 1;
    const std::int64_t last = ceil_div(window[axis].end - cells[axis].begin, n) - 1;
    for (Coordinates turn : std::exchange(turns, {})) {
      for (turn[axis] = first * n; turn[axis] <= last * n; turn[axis] += n) turns.push_back(turn);
    }
  }
  return turns;
}

inline Shape shape_of(const Box& box, int rank) {
  Shape shape{rank};
  for (int axis = 0; axis < rank; ++axis)
    shape.extents[axis] = is_empty(box) ? 0 : box[axis].size();
  return shape;
}

}  // namespace heddle::detail
