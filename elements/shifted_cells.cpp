#include "elements/shifted_cells.hpp"

namespace heddle::detail {

std::vector<ShiftedCells> shifted_cells(const View& view, int axis, std::int64_t offset) {
  const Grid& grid = *view.grid;
  if (view.bare_wraps && (*view.bare_wraps >> axis & 1) != 0) {
    const std::int64_t n = view.shape[axis], first = floor_mod(offset, n);
    if (first == 0) return {{0, 0}};
    return {{0, first}, {n - first, first - n}};
  }
  for (int along = 0; along < grid.shape.rank && offset != 0 && view.shape[axis] > 0; ++along) {
    const auto [source, origin, step] = view.placement.axes[along];
    if (source != axis || !view.wraps(along)) continue;
    const std::int64_t n = grid.shape[along];
    __extension__ using Wide = __int128;
    const std::int64_t first =
        floor_mod(static_cast<std::int64_t>((origin + Wide{step} * offset) % n), n);
    std::vector<ShiftedCells> runs{{0, floor_div(first - origin, step)}};
    if (const std::int64_t wraps_at = ceil_div(n - first, step); wraps_at < view.shape[axis])
      runs.push_back({wraps_at, floor_div(first - n - origin, step)});
    return runs;
  }
  return {{0, offset}};
}

}  // namespace heddle::detail
