#include "runtime/distributed/footprint.hpp"

#include "runtime/distributed/rewriter.hpp"

namespace heddle::detail {
namespace {

View shifted_view(View view, const Coordinates& offsets) {
  __extension__ using Wide = __int128;
  constexpr Wide limit = Wide{1} << 60;
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    AxisMap& map = view.placement.axes[axis];
    if (map.source < 0) continue;
    const Wide origin = Wide{map.origin} + Wide{map.step} * offsets[map.source];
    map.origin = static_cast<std::int64_t>(std::clamp(origin, -limit, limit));
  }
  return view;
}

/// The cells that a window must hold for its rules to give what the grid's give over `reach`.
Interval folded(Interval reach, const Grid& grid, int axis) {
  const std::int64_t n = grid.shape[axis];
  Interval cells{std::clamp<std::int64_t>(reach.begin, 0, n - 1),
                 std::clamp<std::int64_t>(reach.end, 1, n)};
  for (const Side side : {Side::low, Side::high}) {
    const std::int64_t beyond = side == Side::low ? -reach.begin : reach.end - n;
    if (beyond <= 0) continue;
    const BoundaryKind kind = grid.rule(axis, side).kind;
    const bool reflects = kind != BoundaryKind::nearest && kind != BoundaryKind::fixed;
    // The generator takes no view to be longer than its grid.
    const std::int64_t least = beyond > cells.size() ? reach.size() : 1;
    const std::int64_t depth = std::min(std::max(reflects ? beyond : 1, least), n);
    cells = hull(cells, side == Side::low ? Interval{0, depth} : Interval{n - depth, n});
  }
  return cells;
}

/// Sets the rank's cells, and returns their turns.
Coordinates find_cells(Reading& reading, const Box& part, std::size_t rank) {
  const Grid& grid = *reading.view.grid;
  const Partition& partition = distribution_of(grid).partition;
  const Access access = access_to(reading.view, no_version);
  Box& cells = reading.cells[rank] = box_of(grid.shape);
  Coordinates turns{};
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const std::int64_t n = grid.shape[axis];
    const Interval reach = access.reach(axis, part), own = partition.boxes()[rank][axis];
    if (!is_periodic(grid, axis)) {
      cells[axis] = folded(reach, grid, axis);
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
  const Grid& grid = *reading.view.grid;
  reading.cells.resize(parts.size());
  bool lacks_window = false;
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    if (is_empty(parts[rank])) continue;
    const Coordinates turns = find_cells(reading, parts[rank], rank);
    if (std::cmp_equal(rank, ranks_of(grid).rank)) reading.turns = turns;
    const Box &own = distribution_of(grid).partition.boxes()[rank], &cells = reading.cells[rank];
    lacks_window = lacks_window || is_empty(own);
    for (int axis = 0; axis < max_rank; ++axis) {
      reading.halo[axis] = std::max({reading.halo[axis], own[axis].begin - cells[axis].begin,
                                     cells[axis].end - own[axis].end});
    }
  }
  const std::int64_t depth = std::ranges::max(reading.halo);
  if (depth > 0) reading.distance = Reading::Distance::near;
  if (depth > max_halo || lacks_window) reading.distance = Reading::Distance::far;
}

}  // namespace

Footprint::Footprint(const Statement& statement) {
  const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
  if (assignment == nullptr || assignment->shape().rank == 0) return;
  ViewRef largest;
  for_each_leaf(statement, [&](const Node& leaf, const Coordinates& offsets) {
    const ViewRef& view = *leaf.view();
    if (view->shape.rank == 0) return;
    if (!largest || view->grid->shape.cells() > largest->grid->shape.cells()) largest = view;
    if (leaf.op != Op::read) return;
    places.emplace(std::pair(&leaf, offsets), readings.size());
    readings.push_back({shifted_view(*view, offsets), leaf.bits});
  });
  anchor = assignment->reduction ? largest : assignment->target;
  parts = distribution_of(*anchor->grid).partition.parts_of(*anchor);
  for (Reading& reading : readings) measure(reading, parts);
}

bool Footprint::is_regular() const {
  const auto is_alongside = [&](const Reading& reading) {
    const Shape& shape = reading.view.grid->shape;
    if (!keeps_axes(reading.view) || shape != anchor->grid->shape) return false;
    for (int axis = 0; axis < shape.rank; ++axis) {
      const std::int64_t offset =
          reading.view.placement.axes[axis].origin - anchor->placement.axes[axis].origin;
      if (std::abs(offset) > std::min(max_halo, shape[axis])) return false;
    }
    return reading.distance != Reading::Distance::far;
  };
  return anchor && keeps_axes(*anchor) && std::ranges::all_of(readings, is_alongside);
}

bool keeps_axes(const View& view) {
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    if (map.source != axis || map.step != 1) return false;
  }
  return view.shape.rank == view.grid->shape.rank;
}

}  // namespace heddle::detail
