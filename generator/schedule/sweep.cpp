#include "generator/schedule/sweep.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

Sweep::Write write_of(const Stage& stage, const Store& store) {
  Sweep::Write write{store.target, store.bits, box_of(stage.shape), std::nullopt};
  const Grid& grid = *store.target.grid;
  const Output& output = *std::ranges::find(stage.outputs, &grid, &Output::grid);
  if (grid.shape.rank == 0) {
    write.box = box_of(Shape{});
  } else if (output.mode == Output::Mode::separate && grid.shape != stage.shape) {
    write.box = moved(box_of(grid.shape), negated(store.target.origins()));
    write.carried = store.target;
    write.carried->version = output.before;
  }
  return write;
}

/// Makes `start` position 0.
void move_origin(Sweep& sweep, const Coordinates& start) {
  sweep.cells = moved(sweep.cells, negated(start));
  for (Sweep::Read& read : sweep.reads) start_at(read.access.placement, start);
  for (Sweep::Write& write : sweep.writes) {
    start_at(write.target.placement, start);
    write.box = moved(write.box, negated(start));
    if (write.carried) start_at(write.carried->placement, start);
  }
}

}  // namespace

std::vector<Sweep::Load> Sweep::loads() const {
  std::vector<Load> all;
  all.reserve(reads.size() + writes.size());
  for (const Read& read : reads) all.push_back({read.access, cells});
  for (const Write& write : writes) {
    if (write.carried) all.push_back({*write.carried, write.box});
  }
  return all;
}

Box Sweep::inner_rows() const {
  Box rows = cells;
  for (const Read& read : reads) {
    for (int axis = 0; axis < read.access.grid->shape.rank; ++axis) {
      const auto [source, origin, step] = read.access.placement.axes[axis];
      if (source < 1) continue;
      const auto [begin, end] = read.access.plain_cells(axis);
      rows[source] =
          overlap(rows[source], {ceil_div(begin - origin, step), ceil_div(end - origin, step)});
    }
  }
  return rows;
}

std::vector<const Access*> Sweep::field_accesses() const {
  std::vector<const Access*> accesses;
  accesses.reserve(writes.size() + reads.size());
  for (const Write& write : writes) accesses.push_back(&write.target);
  for (const Read& read : reads) accesses.push_back(&read.access);
  std::erase_if(accesses, [](const Access* access) { return access->grid->shape.rank == 0; });
  return accesses;
}

Sweep sweep_of(const Stage& stage, int width) {
  Sweep sweep;
  sweep.rank = stage.shape.rank;
  sweep.cells = box_of(stage.shape);
  sweep.terms = stage.needed_terms();
  for (const TermId term : sweep.terms) {
    if (stage.formula[term].op == Op::read)
      sweep.reads.push_back({term, stage.formula.access(term)});
  }
  Coordinates start{}, end = stage.shape.extents;
  for (const Store& store : stage.stores) {
    const Box& box = sweep.writes.emplace_back(write_of(stage, store)).box;
    for (int axis = 0; axis < max_rank; ++axis) {
      start[axis] = std::min(start[axis], box[axis].begin);
      end[axis] = std::max(end[axis], box[axis].end);
    }
  }
  for (int axis = 0; axis < sweep.rank; ++axis) {
    if (stage.wanted[axis].size() <= 0) continue;
    start[axis] = stage.wanted[axis].begin;
    end[axis] = stage.wanted[axis].end;
  }
  const auto accesses = sweep.field_accesses();
  if (!accesses.empty() && has_aligned_rows(*accesses.front(), width)) {
    start[0] -= floor_mod(skew_of(*accesses.front(), width) + start[0], width);
  }
  for (int axis = 0; axis < max_rank; ++axis) sweep.extents[axis] = end[axis] - start[axis];
  move_origin(sweep, start);
  return sweep;
}

bool is_contiguous(const Access& access) {
  const auto& axes = access.placement.axes;
  return !access.grid->layout.is_blocked() && axes[0].source == 0 && axes[0].step == 1 &&
         std::ranges::count(axes, 0, &AxisMap::source) == 1 &&
         access.grid->layout.strides[0] * access.grid->cell_bytes == size_of(access.placement.type);
}

bool has_aligned_rows(const Access& access, int width) {
  return is_contiguous(access) && width <= access.grid->layout.aligned_width;
}

int skew_of(const Access& access, int width) {
  return static_cast<int>(
      floor_mod(access.grid->layout.offset + access.placement.axes[0].origin, width));
}

}  // namespace heddle::detail
