#include "runtime/distributed/footprint.hpp"
#include "runtime/distributed/gathered_cells.hpp"
#include "runtime/distributed/pointwise_items.hpp"

namespace heddle::detail {
namespace {

/// Sets the rank's cells, and returns their turns.
Coordinates find_cells(Reading& reading, const Box& part, std::size_t rank) {
  const Grid& grid = *reading.access.grid;
  const Partition& partition = distribution_of(grid).partition;
  Box& cells = reading.cells[rank] = box_of(grid.shape);
  Coordinates turns{};
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const std::int64_t n = grid.shape[axis];
    const Interval reach = reading.access.reach(axis, part), own = partition.boxes()[rank][axis];
    if (!grid.is_periodic(axis)) {
      cells[axis] = folded_reach(reading.access, axis, part);
    } else if (partition.splits(axis)) {
      turns[axis] = n * floor_div(reach.begin + reach.end - own.begin - own.end + n, 2 * n);
      cells[axis] = moved(reach, -turns[axis]);
    } else if (reach.begin >= 0 && reach.end <= n) {
      cells[axis] = reach;
    }
    // Whole rows are quicker to copy, and streaming in place relies on them.
    if (!partition.splits(axis) && 2 * cells[axis].size() > n) cells[axis] = {0, n};
  }
  return turns;
}

void measure(Reading& reading, const Boxes& parts) {
  const Grid& grid = *reading.access.grid;
  reading.cells.resize(parts.size());
  if (reading.access.stands_still() && !reading.access.is_face_value) {
    Box cells;
    for (int axis = 0; axis < max_rank; ++axis) cells[axis] = reading.access.reach(axis, {});
    reading.cells.assign(parts.size(), cells);
  }
  bool needs_window = reading.is_apart();
  for (std::size_t rank = 0; rank < parts.size() && !reading.is_apart(); ++rank) {
    if (is_empty(parts[rank])) continue;
    const Coordinates turns = find_cells(reading, parts[rank], rank);
    if (std::cmp_equal(rank, ranks_of(grid).rank)) reading.turns = turns;
    const Box &own = distribution_of(grid).partition.boxes()[rank], &cells = reading.cells[rank];
    needs_window = needs_window || is_empty(own);
    for (int axis = 0; axis < max_rank; ++axis) {
      reading.halo[axis] = std::max({reading.halo[axis], own[axis].begin - cells[axis].begin,
                                     cells[axis].end - own[axis].end});
    }
  }
  const std::int64_t depth = std::ranges::max(reading.halo);
  if (depth > 0) reading.distance = Reading::Distance::near;
  if (depth > max_halo || needs_window) reading.distance = Reading::Distance::far;
}

/// Those of items that run between exchanges, each as a read that may reach any cell.
std::vector<Reading> tables_of(const StepGraph& graph, const GraphNode& node) {
  std::vector<Reading> readings;
  const auto items = PointwiseItems::of(graph, node);
  for (const TermId edge : node.reads) {
    Access read = graph.edge(edge);
    if (!items || read.grid->shape.rank == 0 || std::ranges::count(items->grids(), read.grid) > 0)
      continue;
    read.placement.axes = {};
    read.spread = read.grid->shape.extents;
    readings.push_back({edge, read});
  }
  return readings;
}

}  // namespace

Interval folded_reach(const Access& access, int axis, const Box& part) {
  const std::int64_t n = access.grid->shape[axis];
  const Interval reach = access.reach(axis, part);
  Interval cells{std::clamp<std::int64_t>(reach.begin, 0, n - 1),
                 std::clamp<std::int64_t>(reach.end, 1, n)};
  for (const std::size_t side : {0, 1}) {
    const std::int64_t beyond = side == 0 ? -reach.begin : reach.end - n;
    if (beyond <= 0) continue;
    const Fold fold = access.folds[axis][side];
    const std::int64_t folded = reflects(fold) ? beyond + (fold == Fold::wall) : 1;
    // The generator takes no view to be longer than its grid.
    const std::int64_t least = beyond > cells.size() ? reach.size() : 1;
    const std::int64_t depth = std::min(std::max(folded, least), n);
    cells = hull(cells, side == 0 ? Interval{0, depth} : Interval{n - depth, n});
  }
  return cells;
}

Footprint::Footprint(const StepGraph& graph, const GraphNode& node) : shape(node.shape) {
  if (node.items != nullptr) readings = tables_of(graph, node);
  Access largest = node.domain;
  for (const TermId edge : node.is_over_cells() ? node.reads : std::vector<TermId>()) {
    const Access& read = graph.edge(edge);
    if (read.grid->shape.rank > 0) readings.push_back({edge, read});
    if (!read.stands_still() && read.grid->shape.cells() > largest.grid->shape.cells())
      largest = read;
  }
  if (shape.rank > 0) {
    anchor = node.kind == GraphNode::Kind::reduce ? largest : node.domain;
    parts = distribution_of(*anchor->grid).partition.parts_of(shape, anchor->placement);
  } else if (!readings.empty()) {
    parts.assign(ranks_of(*readings.front().access.grid).count, box_of(shape));
  }
  for (Reading& reading : readings) {
    measure(reading, parts);
    if (!node.is_over_cells() || !reading.access.is_gathered() || reading.access.is_face_value)
      continue;
    for (const Box& part : parts)
      reading.gathered.push_back(gathered_cells(graph, node, reading.edge, part));
  }
}

bool Footprint::is_regular() const {
  if (!anchor || !anchor->keeps_axes(shape.rank)) return false;
  const Shape& whole = anchor->grid->shape;
  const Coordinates corner = anchor->origins();
  return std::ranges::all_of(readings, [&](const Reading& reading) {
    const Access& read = reading.access;
    if (reading.is_apart()) return true;
    for (int axis = 0; axis < whole.rank; ++axis) {
      if (std::abs(read.origins()[axis] - corner[axis]) > std::min(max_halo, whole[axis]))
        return false;
    }
    return read.keeps_axes(whole.rank) && read.grid->shape == whole &&
           reading.distance != Reading::Distance::far;
  });
}

}  // namespace heddle::detail
