// Where a view's cells lie in their grid's buffer, if that has no blocks.
#pragma once

#include "elements/grid.hpp"

namespace heddle::detail {

struct ViewBytes {
  explicit ViewBytes(const View& view)
      : first(view.grid->layout.offset * view.grid->cell_bytes + view.placement.byte_offset) {
    const Grid& grid = *view.grid;
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      const AxisMap& map = view.placement.axes[axis];
      const std::int64_t stride = grid.layout.strides[axis] * grid.cell_bytes;
      first += map.origin * stride;
      if (map.source >= 0) strides[map.source] += map.step * stride;
    }
  }

  std::int64_t first;
  Coordinates strides{};  // along the view's axes
};

}  // namespace heddle::detail
