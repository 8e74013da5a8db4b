#include "runtime/distributed/columns.hpp"

namespace heddle::detail {
namespace {

/// Whether it goes along x with the node's cells, to at most one beyond each rank's own.
bool can_read_columns(const SharedNode& node, const Reading& reading) {
  const Access& read = reading.access;
  const Partition& partition = distribution_of(*read.grid).partition;
  const auto& axes = read.placement.axes;
  // A rule at a face may lead two cells inwards.
  if (read.grid->shape.rank < 2 || partition.thinnest(0) < 2 || reading.halo[0] > 1 ||
      read.is_gathered() || axes[0].source != 0 || axes[0].step != 1 ||
      std::ranges::count(axes, 0, &AxisMap::source) > 1)
    return false;
  for (std::size_t rank = 0; rank < node.parts.size(); ++rank) {
    if (is_empty(node.parts[rank]) || read.grid->is_periodic(0)) continue;
    const Interval reach = read.reach(0, node.parts[rank]), own = partition.boxes()[rank][0];
    if (reach.begin < own.begin - 1 || reach.end > own.end + 1) return false;
  }
  return true;
}

/// With the rows of the grid's present window.
Boxes column_boxes(const Grid& grid, std::size_t side) {
  const Distribution& distribution = distribution_of(grid);
  Boxes boxes = distribution.window->boxes;
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    const Interval own = distribution.partition.boxes()[rank][0];
    const std::int64_t x = side == 0 ? own.begin - 1 : own.end;
    boxes[rank][0] = {x, x + 1};
    if (!grid.is_periodic(0) && (x < 0 || x >= grid.shape[0])) boxes[rank] = {};
  }
  return boxes;
}

}  // namespace

bool can_use_columns(std::span<const SharedNode> nodes) {
  bool is_crossed = false;
  for (const SharedNode& node : nodes) {
    for (const Reading& reading : node.readings) {
      if (!reading.has_halo_along_x()) continue;
      if (!can_read_columns(node, reading)) return false;
      is_crossed = true;
    }
  }
  return is_crossed;
}

void fetch_columns(const GridRef& grid, std::vector<Boxes>& needs, std::vector<Fetch>& fetches) {
  Distribution& distribution = distribution_of(*grid);
  for (const std::size_t side : {0, 1}) {
    const Boxes boxes = column_boxes(*grid, side);
    std::vector<Boxes> beyond = needs;
    for (Boxes& need : beyond)
      std::ranges::transform(need, boxes, need.begin(),
                             [](const Box& a, const Box& b) { return overlap(a, b); });
    if (std::ranges::all_of(beyond, [](const Boxes& need) { return is_empty(hull_of(need)); }))
      continue;
    WindowRef& column = distribution.columns[side];
    if (!column) column = make_window(*grid, boxes);
    fetches.emplace_back(grid, column, beyond);
  }
  for (Boxes& need : needs) {
    for (std::size_t rank = 0; rank < need.size(); ++rank)
      need[rank][0] = overlap(need[rank][0], distribution.partition.boxes()[rank][0]);
  }
}

const Window* column_read_by(const SharedNode& node, const Reading& reading, std::size_t side,
                             int rank) {
  if (!node.reads_columns(reading)) return nullptr;
  const Window* column = distribution_of(*reading.access.grid).columns[side].get();
  return column != nullptr && !is_empty(overlap(column->box, reading.cells[rank])) ? column
                                                                                   : nullptr;
}

}  // namespace heddle::detail
