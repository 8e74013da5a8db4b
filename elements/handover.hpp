// Work at points is two kernels, which hand over one value for each cell that a point touches:
//
//   inject:  before:    values[cell] = sum of weight * amounts[point]
//            at_cells:  u[cell] += values[cell]
//   probe:   at_cells:  values[cell] = u[cell]
//            after:     series[point, step] = sum of weight * values[cell]
//
// Each is a complete `for_each`, and what follows only adds what its subscripts do not show. Its
// second axis has one item, which is the step's place in a pass. So one launch before or after a
// time tile can serve all of that tile's steps.
#pragma once

#include <optional>
#include <vector>

#include "elements/grid.hpp"

namespace heddle::detail {

/// How to find a cell's place in a list, from a table of i32. The table starts with the coordinates
/// of one cell after another. The rest counts from the corner of the box that holds them all.
struct CellLookup {
  /// A mark is set if any listed cell lies in a patch of this size that starts in the mark's own.
  static constexpr std::int64_t mark_width = 16, mark_rows = 4;
  static constexpr std::int64_t planes_a_word = 32;
  /// Along each axis, of the cubes that together hold all listed cells.
  static constexpr std::int64_t cube_side = 2;

  std::int64_t cells = 0;
  Coordinates corner{};
  Shape box;
  /// Where each brick of the box has an entry, which says where the places of its cells start. A
  /// cell that is not listed has -1.
  std::int64_t bricks_at = 0;
  Shape brick;
  std::int64_t marks_at = 0;
  /// The low corner of one cube after another.
  std::int64_t cubes_at = 0;
  std::int64_t cubes = 0;

  std::int64_t bricks_along(int axis) const { return ceil_div(box[axis], brick[axis]); }
  /// The last axis counts planes, unless it is the first.
  std::int64_t rows() const { return box.rank == 3 ? box[1] : 1; }
  std::int64_t planes() const { return box.rank > 1 ? box[box.rank - 1] : 1; }
  std::int64_t marks_a_row() const { return ceil_div(box[0], mark_width); }
  std::int64_t marks_a_plane() const { return marks_a_row() * ceil_div(rows(), mark_rows); }
};

struct Handover {
  enum class Role : std::uint8_t { before, at_cells, after };

  Role role = Role::at_cells;
  /// Views that the kernel subscripts. The last two only `at_cells`, whose item `i` takes the
  /// table's cell `i` of the field. No two take the same.
  const View* values = nullptr;
  const View* field = nullptr;
  const View* table = nullptr;
  /// For so many steps of a pass, the values have room.
  std::int64_t most_steps = 1;
  std::optional<CellLookup> lookup = {};
  /// On a distributed device, where each rank's own cells start in the list, and where the last
  /// end.
  std::vector<std::int64_t> rank_starts = {};
};

}  // namespace heddle::detail
