// How a statement reaches a grid. It stays N-dimensional until a stage is lowered.
#pragma once

#include <algorithm>
#include "elements/grid.hpp"
#include "elements/types.hpp"

namespace heddle::detail {

/// One state of one grid's values. Every write makes a new version, and a swap moves two.
using Version = int;
inline constexpr Version no_version = -1;

/// Where a coordinate beyond a face goes. After `any`, the value is thrown away. `wall` mirrors
/// about the outermost cell, and not beyond it.
enum class Fold : std::uint8_t { any, wrap, clamp, mirror, wall };

constexpr bool reflects(Fold fold) { return fold >= Fold::mirror; }
/// A coordinate that a face reflects, plus the one that it goes to.
constexpr std::int64_t reflection_sum(Fold fold, Side side, std::int64_t extent) {
  const std::int64_t inwards = fold == Fold::wall ? 1 : 0;
  return side == Side::low ? inwards - 1 : 2 * extent - 1 - inwards;
}

struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  bool operator==(const Interval&) const = default;
};
using Box = std::array<Interval, max_rank>;

Box box_of(const Shape& shape);

inline Interval overlap(Interval a, Interval b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}
inline Interval hull(Interval a, Interval b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}
inline Interval moved(Interval cells, std::int64_t by) {
  return {cells.begin + by, cells.end + by};
}
inline Box moved(Box box, const Coordinates& by) {
  for (int axis = 0; axis < max_rank; ++axis) box[axis] = moved(box[axis], by[axis]);
  return box;
}
inline Coordinates negated(const Coordinates& by) { return {-by[0], -by[1], -by[2], -by[3]}; }
inline Coordinates sum_of(const Coordinates& a, const Coordinates& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]};
}
inline bool is_empty(const Box& box) {
  return std::ranges::any_of(box, [](Interval cells) { return cells.size() <= 0; });
}
inline Box hull(Box a, const Box& b) {
  if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
  for (int axis = 0; axis < max_rank; ++axis) a[axis] = hull(a[axis], b[axis]);
  return a;
}
inline std::int64_t cells_in(const Box& box) {
  return is_empty(box) ? 0 : box[0].size() * box[1].size() * box[2].size() * box[3].size();
}
/// For a sweep whose first cell is the one at `start` of the old one.
inline void start_at(Placement& placement, const Coordinates& start) {
  for (AxisMap& map : placement.axes)
    map.origin += map.source < 0 ? 0 : map.step * start[map.source];
}

struct Access {
  const Grid* grid = nullptr;
  Version version = no_version;
  /// With every shift added to its origins.
  Placement placement;
  std::array<std::array<Fold, 2>, max_rank> folds{};
  /// It brings a boundary rule its values, and is used only beyond that face of another grid.
  bool is_face_value = false;
  /// If a load counts from its one cell: the extents of the box from there that the load may reach.
  Coordinates spread{};

  /// Whether each axis of a sweep with so many is that axis of the grid, cell by cell.
  bool keeps_axes(int rank) const;
  /// Whether a sweep over `shape` meets each of the grid's cells in that cell's own place.
  bool covers(const Shape& shape) const {
    return grid->shape == shape && keeps_axes(shape.rank) && origins() == Coordinates{};
  }
  bool has_whole_cells() const { return grid->cell_bytes == size_of(placement.type); }
  bool moves_along(int axis) const {
    return std::ranges::count(placement.axes, axis, &AxisMap::source) > 0;
  }
  bool is_gathered() const { return spread[0] > 0; }
  /// Whether it is the same for all cells of a sweep.
  bool stands_still() const {
    return std::ranges::max(placement.axes, {}, &AxisMap::source).source < 0;
  }
  Coordinates origins() const;
  /// In elements, along an axis of the grid.
  std::int64_t stride(int axis) const {
    return grid->layout.strides[axis] * (grid->cell_bytes / size_of(placement.type));
  }
  /// The coordinates along one of the grid's axes, before any fold, for the cells of `box`.
  Interval reach(int axis, const Box& box) const;
  /// Those at which no rule acts.
  Interval plain_cells(int axis) const {
    return {folds[axis][0] == Fold::wall, grid->shape[axis] - (folds[axis][1] == Fold::wall)};
  }
  /// What it moves for each cell of a sweep over `shape`, if no byte is fetched twice.
  double bytes_per_cell(const Shape& shape) const;
  bool operator==(const Access&) const = default;
};

Access access_to(const View& view, Version version);
Access whole_access(const Grid& grid, Version version, Type type = Type::u8);
/// The integer as which whole cells of the grid are copied.
Type widest_word(const Grid& grid);

/// Whether the two, over the cells of `box`, might touch the same number.
bool may_overlap(const Access& a, const Access& b, const Box& box);

}  // namespace heddle::detail
