#include "generator/schedule/repairs.hpp"

#include "generator/schedule/sweep_model.hpp"
#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {
namespace {

/// A value matters to the cells that need it, and a sample to no others.
Box cells_reached(const Cascade::Level& level, const Cascade::Part& part, const Box& box,
                  int rank) {
  Box cells = box_of(Shape{});
  for (int axis = 0; axis < rank; ++axis) {
    cells[axis] = {box[axis].begin, box[axis].begin + CellLookup::cube_side};
    if (part.values.empty()) continue;
    cells[axis].begin -= level.halo_after[axis];
    cells[axis].end += level.halo_before[axis];
  }
  return cells;
}

}  // namespace

Repairs::Repairs(Cascade with_points) : cascade(std::move(with_points)) {
  const int rank = cascade.domain.rank;
  Coordinates most{1, 1, 1, 1};
  for (const Cascade::Level& level : cascade.levels) {
    for (const Cascade::Part& part : level.parts) {
      if (!part.guard || !part.guard->listed) continue;
      const ListedCells& listed = *part.guard->listed;
      const Box cells = cells_reached(level, part, part.guard->box, rank);
      auto list = std::ranges::find(lists, listed.handover,
                                    [](const List& each) { return each.listed.handover; });
      if (list == lists.end()) list = lists.insert(list, {listed, cells});
      list->cells = hull(list->cells, cells);
      for (int axis = 0; axis < rank; ++axis)
        most[axis] = std::max(most[axis], list->cells[axis].size());
    }
  }
  const auto with_halo = [&](int axis) {
    return most[axis] + cascade.halo_before[axis] + cascade.halo_after[axis];
  };
  // With no vectors, a tile may start at any cell.
  const int rows = rank == 3 ? gpu::repair_rows : 1;
  shape = {.depth = cascade.steps,
           .rows = rows,
           .items_x = static_cast<int>(with_halo(0)),
           .items_y = rank == 3 ? static_cast<int>(ceil_div(with_halo(1), rows)) : 1,
           .march = static_cast<int>(most[cascade.stream_axis()]),
           .prefetch = 1};
}

std::int64_t Repairs::groups() const {
  std::int64_t count = 0;
  for (const List& list : lists) count += list.listed.lookup.cubes;
  return count;
}

double Repairs::cycles(const Target& target) const {
  const Timing timing(cascade, shape.phases, shape.prefetch);
  const double cells_a_turn = static_cast<double>(shape.items_x) * shape.items_y * shape.rows;
  const double each_turn = cells_a_turn * (gpu::repair_cell_cycles +
                                           cascade.work().cost_per_cell / gpu::lanes_per_cycle);
  double turns = 0;
  for (const List& list : lists) {
    const std::int64_t own = list.cells[cascade.stream_axis()].size() + timing.last - timing.first;
    turns += static_cast<double>(list.listed.lookup.cubes * own);
  }
  const auto longest = static_cast<double>(shape.march + timing.last - timing.first);
  return launch_cycles(target) + gpu::repair_turn_cycles * longest +
         turns * each_turn / target.compute_units;
}

double cycles_at_points(const Cascade& cascade, const Target& target) {
  double cycles = 0;
  for (const Cascade::Level& level : cascade.levels) {
    for (const Cascade::Part& part : level.parts) {
      if (!part.guard || !part.guard->listed) continue;
      const auto box = static_cast<double>(cells_in(part.guard->box));
      const auto cubes = static_cast<double>(part.guard->listed->lookup.cubes);
      cycles +=
          gpu::mark_cycles * box + gpu::cube_cycles * std::min(cubes, box / gpu::cells_a_stall);
    }
  }
  return cycles / target.compute_units;
}

}  // namespace heddle::detail
