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
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      const std::int64_t origin = store.target.placement.axes[axis].origin;
      write.box[axis] = {-origin, grid.shape[axis] - origin};
    }
    write.carried = store.target;
    write.carried->version = output.before;
  }
  return write;
}

/// Makes `start` position 0.
void move_origin(Sweep& sweep, const Coordinates& start) {
  const auto move_access = [&](Access& access) {
    for (AxisMap& map : access.placement.axes) {
      if (map.source >= 0) map.origin += map.step * start[map.source];
    }
  };
  const auto move_box = [&](Box& box) {
    for (int axis = 0; axis < max_rank; ++axis) {
      box[axis] = {box[axis].begin - start[axis], box[axis].end - start[axis]};
    }
  };
  move_box(sweep.cells);
  for (Sweep::Read& read : sweep.reads) move_access(read.access);
  for (Sweep::Write& write : sweep.writes) {
    move_access(write.target);
    move_box(write.box);
    if (write.carried) move_access(*write.carried);
  }
}

}  // namespace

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

bool moves_along(const Access& access, int axis) {
  return std::ranges::count(access.placement.axes, axis, &AxisMap::source) > 0;
}

}  // namespace heddle::detail
