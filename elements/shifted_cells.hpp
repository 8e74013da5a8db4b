#pragma once

#include <vector>

#include "elements/grid.hpp"

namespace heddle::detail {

/// From the coordinate `from` on, a cell's shifted coordinate is its own plus `moved_by`.
struct ShiftedCells {
  std::int64_t from = 0;
  std::int64_t moved_by = 0;
};

/// What a shift does to the coordinates along an axis of the view: one run of cells, or two if some
/// of them wrap round a periodic axis. The first starts at 0.
std::vector<ShiftedCells> shifted_cells(const View& view, int axis, std::int64_t offset);

}  // namespace heddle::detail
