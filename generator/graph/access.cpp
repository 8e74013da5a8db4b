#include "generator/graph/access.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

Fold fold_of(const Grid& grid, int axis, Side side) {
  switch (grid.rule(axis, side).kind) {
    case BoundaryKind::periodic: return Fold::wrap;
    case BoundaryKind::nearest:
    case BoundaryKind::extrapolate: return Fold::clamp;
    case BoundaryKind::mirror:
    case BoundaryKind::dirichlet:
    case BoundaryKind::neumann:
    case BoundaryKind::robin: return grid.has_wall_cells(axis) ? Fold::wall : Fold::mirror;
    default: return Fold::any;
  }
}

bool is_inside(Interval reach, std::int64_t extent) {
  return reach.begin >= 0 && reach.end <= extent;
}

/// The cells along an axis that the access may touch once it is folded.
Interval touched(const Access& access, int axis, const Box& box) {
  const std::int64_t extent = access.grid->shape[axis];
  const Interval reach = access.reach(axis, box);
  if (is_inside(reach, extent)) return reach;
  const auto goes_far = [](Fold fold) { return fold == Fold::wrap || reflects(fold); };
  if (std::ranges::any_of(access.folds[axis], goes_far)) return {0, extent};
  return {std::clamp<std::int64_t>(reach.begin, 0, extent - 1),
          std::clamp<std::int64_t>(reach.end, 1, extent)};
}

}  // namespace

Box box_of(const Shape& shape) {
  Box box;
  for (int axis = 0; axis < max_rank; ++axis) box[axis] = {0, shape[axis]};
  return box;
}

bool Access::keeps_axes(int rank) const {
  for (int axis = 0; axis < rank; ++axis) {
    if (placement.axes[axis].source != axis || placement.axes[axis].step != 1) return false;
  }
  return grid->shape.rank == rank;
}

Coordinates Access::origins() const {
  Coordinates origins{};
  std::ranges::transform(placement.axes, origins.begin(), &AxisMap::origin);
  return origins;
}

Interval Access::reach(int axis, const Box& box) const {
  const AxisMap& map = placement.axes[axis];
  if (map.source < 0) return {map.origin, map.origin + std::max<std::int64_t>(spread[axis], 1)};
  const Interval cells = box[map.source];
  return {map.origin + map.step * cells.begin, map.origin + map.step * (cells.end - 1) + 1};
}

double Access::bytes_per_cell(const Shape& shape) const {
  double bytes = size_of(placement.type);
  if (is_gathered()) {
    const auto cells = static_cast<double>(std::max<std::int64_t>(shape.cells(), 1));
    return bytes * std::min(static_cast<double>(Shape{max_rank, spread}.cells()) / cells, 1.0);
  }
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (!moves_along(axis)) bytes /= static_cast<double>(std::max<std::int64_t>(shape[axis], 1));
  }
  return bytes;
}

Access access_to(const View& view, Version version) {
  Access access{view.grid.get(), version, view.placement, {}};
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    access.folds[axis] = {fold_of(*view.grid, axis, Side::low),
                          fold_of(*view.grid, axis, Side::high)};
    if (view.bare_wraps) access.folds[axis].fill(view.wraps(axis) ? Fold::wrap : Fold::any);
  }
  return access;
}

Access whole_access(const Grid& grid, Version version, Type type) {
  Access access{&grid, version, {.axes = {}, .type = type}};
  for (int axis = 0; axis < grid.shape.rank; ++axis) access.placement.axes[axis] = {axis, 0, 1};
  return access;
}

Type widest_word(const Grid& grid) {
  const std::int64_t bytes = std::min<std::int64_t>(grid.cell_bytes & -grid.cell_bytes, 8);
  return integer_type(static_cast<int>(bytes), false);
}

bool may_overlap(const Access& a, const Access& b, const Box& box) {
  const auto ends_before = [](const Placement& first, const Placement& second) {
    return first.byte_offset + size_of(first.type) <= second.byte_offset;
  };
  if (ends_before(a.placement, b.placement) || ends_before(b.placement, a.placement)) return false;
  for (int axis = 0; axis < a.grid->shape.rank; ++axis) {
    const Interval first = touched(a, axis, box), second = touched(b, axis, box);
    if (first.end <= second.begin || second.end <= first.begin) return false;
    const AxisMap &p = a.placement.axes[axis], &q = b.placement.axes[axis];
    const bool unfolded = first == a.reach(axis, box) && second == b.reach(axis, box);
    const bool interleave = p.step == q.step && p.step > 1 && (p.origin - q.origin) % p.step != 0;
    if (unfolded && interleave) return false;
  }
  return true;
}

}  // namespace heddle::detail
