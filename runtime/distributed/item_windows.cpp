#include "runtime/distributed/item_windows.hpp"

#include "runtime/distributed/footprint.hpp"

namespace heddle::detail {
namespace {

/// It starts below 0 if that saves much.
Interval interval_around(std::vector<Interval> runs, std::int64_t extent) {
  std::ranges::sort(runs, {}, &Interval::begin);
  Interval all = runs.front(), widest_gap;
  for (const Interval run : runs) {
    if (run.begin - all.end > widest_gap.size()) widest_gap = {all.end, run.begin};
    all = hull(all, run);
  }
  const Interval round{widest_gap.end - extent, widest_gap.begin};
  return widest_gap.size() > 0 && 4 * (all.size() - round.size()) >= extent ? round : all;
}

}  // namespace

std::optional<Halo> halo_for(const Grid& grid, const GridShare& share) {
  Halo halo;
  for (int rank = 0; rank < std::ssize(share.touched); ++rank) {
    const Box own = box_owned(grid, rank);
    for (const Box& box : share.touched[rank]) {
      if (is_empty(own)) return std::nullopt;
      for (int axis = 0; axis < grid.shape.rank; ++axis) {
        const auto depth_at = [&](std::int64_t turns) {
          const Interval cells = moved(box[axis], turns * grid.shape[axis]);
          return std::max(own[axis].begin - cells.begin, cells.end - own[axis].end);
        };
        const std::int64_t turned = std::min(depth_at(-1), depth_at(1));
        const bool wraps = turned < depth_at(0) && (grid.is_periodic(axis) || is_open(grid, axis));
        halo.wraps[axis] = halo.wraps[axis] || wraps;
        halo.depth[axis] = std::max(halo.depth[axis], wraps ? turned : depth_at(0));
        // In an array that is subscripted as rows, a neighbour lies a whole row away.
        if (halo.depth[axis] >
            std::max(max_halo, distribution_of(grid).partition.thinnest(axis) / 8))
          return std::nullopt;
      }
    }
  }
  return halo;
}

Boxes boxes_around(const Grid& grid, const GridShare& share, bool is_coarse) {
  Boxes boxes(share.touched.size());
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    Boxes cells = share.touched[rank];
    if (!is_empty(share.written[rank])) cells.push_back(share.written[rank]);
    for (int axis = 0; axis < max_rank && !cells.empty(); ++axis) {
      const std::int64_t extent = grid.shape[axis], unit = is_coarse ? ceil_div(extent, 4) : 1;
      std::vector<Interval> runs;
      for (const Box& box : cells)
        runs.push_back(
            {box[axis].begin / unit * unit, std::min(round_up(box[axis].end, unit), extent)});
      boxes[rank][axis] = interval_around(std::move(runs), extent);
    }
  }
  return boxes;
}

Boxes turned_into(const Box& window, const Boxes& cells, const Shape& grid) {
  Boxes pieces = cells;
  for (int axis = 0; axis < grid.rank; ++axis) {
    const auto [begin, end] = window[axis];
    const std::int64_t n = grid[axis];
    for (Box piece : std::exchange(pieces, {})) {
      const Interval all = piece[axis];
      for (const Interval part : {moved(overlap(all, {0, begin}), n), overlap(all, {begin, end}),
                                  moved(overlap(all, {end, n}), -n)}) {
        piece[axis] = part;
        if (!is_empty(piece)) pieces.push_back(piece);
      }
    }
  }
  return pieces;
}

}  // namespace heddle::detail
