// Global arrays, and the views through which statements reach them.
#pragma once

#include <atomic>
#include <heddle/elements/boundary.hpp>
#include <heddle/elements/element.hpp>
#include <heddle/elements/staggering.hpp>
#include <optional>
#include <string>

#include "elements/addressing.hpp"

namespace heddle::detail {

/// The runtime's part of a grid: its device and memory.
struct Residence {
  virtual ~Residence() = default;
};

/// The array behind a Field and all its views, or behind a Scalar.
struct Grid {
  std::int64_t cell_bytes = 0;
  Shape shape;
  LayoutRequest requested_layout;
  Addressing layout;
  std::string name;
  std::array<std::array<BoundaryRule, 2>, max_rank> boundary;
  Staggering staggering;
  /// It is the library's own, with the coordinates of the cells along an axis of a Domain.
  bool holds_positions = false;

  /// Counts changes of name and boundary, which Programs have to plan again for.
  std::atomic<std::uint64_t> revision = 0;
  /// The time of the last change to its values; see `mark_changed`.
  std::atomic<std::uint64_t> changed_at = 0;
  std::unique_ptr<Residence> residence;

  std::int64_t bytes() const { return layout.cells * cell_bytes; }
  bool is_laid_out_like(const Grid& other) const {
    return cell_bytes == other.cell_bytes && shape == other.shape && layout.matches(other.layout);
  }
  const BoundaryRule& rule(int axis, Side side) const {
    return boundary[axis][static_cast<std::size_t>(side)];
  }
  bool is_periodic(int axis) const {
    return rule(axis, Side::low).kind == BoundaryKind::periodic &&
           rule(axis, Side::high).kind == BoundaryKind::periodic;
  }
  /// Whether the outermost cells lie on the faces, and not half a cell inside them.
  bool has_wall_cells(int axis) const {
    return staggering.is_on_faces(axis) && rule(axis, Side::low).kind != BoundaryKind::periodic;
  }
  /// Whether the cells on that face have the value of its rule, whatever their memory holds.
  bool holds_wall(int axis, Side side) const {
    return staggering.is_on_faces(axis) && rule(axis, side).kind == BoundaryKind::dirichlet;
  }
  bool holds_any_wall() const;
  /// Visits the scalars and fields that its boundary rules read.
  void for_each_boundary_value(Callback<void(const View&)> visit) const;
};
using GridRef = std::shared_ptr<Grid>;

/// One coordinate of a grid, as `origin + step * cell[source]`. With no source it is `origin`.
struct AxisMap {
  int source = -1;
  std::int64_t origin = 0;
  std::int64_t step = 0;

  bool operator==(const AxisMap&) const = default;
};

/// Which number of a grid belongs to each cell of some other shape.
struct Placement {
  std::array<AxisMap, max_rank> axes;  // one for each axis of the grid
  Type type = Type::u8;
  std::int64_t byte_offset = 0;  // within a cell that has several members

  bool operator==(const Placement&) const = default;
  Coordinates in_grid(const Coordinates& cell) const;
};

struct View {
  /// When one field is moved into another, the views of both come to share one grid.
  mutable GridRef grid;
  Shape shape;
  Placement placement;
  bool is_member = false;  // otherwise it has whole cells, however many members those have
  /// A bit for each axis of the grid whose rules, as they were, have shaped the kernel that has
  /// this view.
  std::uint8_t built_in_rules = 0;
  /// That of the grid, or where a difference has taken it. A region has none.
  Staggering staggering = {};
  /// If set, the grid's rules play no part. A shift wraps along the axes of the view that have a
  /// bit here, which must be periodic. Beyond any other face it gives a value that must be thrown
  /// away.
  std::optional<std::uint8_t> bare_wraps = {};

  /// Whether a shift wraps along that axis of the grid.
  bool wraps(int grid_axis) const;
  std::int64_t element_bytes() const;
  /// Whether it has each of the grid's cells in that cell's own place.
  bool covers_grid() const;
  /// Whether, besides, it has all of each cell.
  bool is_whole_grid() const { return covers_grid() && element_bytes() == grid->cell_bytes; }
  /// Only a view of neighbours may not.
  bool lies_inside_grid() const;
};

ViewRef whole_view(GridRef grid, Type type);
/// The same member of every cell of the view's grid.
ViewRef parent_of(const View& view);
/// Throws if the handle has been moved from.
const View& live(const ViewRef& view, Where where = {});

/// Such as `field "u" (512 x 384)`.
std::string describe(const View& view);
std::string describe(const Grid& grid);

/// The clock by which expressions made outside a Program go stale.
std::uint64_t change_clock();
void mark_changed(Grid& grid);

}  // namespace heddle::detail
