#include "runtime/points/cell_table.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace heddle::detail::points {
namespace {

CellLookup lookup_around(std::span<const Coordinates> cells, int rank) {
  constexpr std::array<Coordinates, 3> bricks{{{128}, {16, 8}, {8, 4, 4}}};
  CellLookup lookup{.cells = std::ssize(cells), .box = {rank}, .brick = {rank}};
  for (int axis = 0; axis < rank; ++axis) {
    const auto [low, high] =
        std::ranges::minmax(cells, {}, [&](const Coordinates& cell) { return cell[axis]; });
    lookup.corner[axis] = low[axis];
    lookup.box.extents[axis] = high[axis] - low[axis] + 1;
    const auto enough = std::bit_ceil(static_cast<std::uint64_t>(lookup.box[axis]));
    lookup.brick.extents[axis] =
        std::min(bricks[rank - 1][axis], static_cast<std::int64_t>(enough));
  }
  return lookup;
}

/// The bricks with no listed cell share their places.
void add_places(CellTable& table, CellLookup& lookup, std::span<const Coordinates> cells) {
  const auto new_brick = [&] {
    const auto start = static_cast<std::int32_t>(table.size());
    table.resize(table.size() + lookup.brick.cells(), -1);
    return start;
  };
  const std::int32_t empty = new_brick();
  lookup.bricks_at = std::ssize(table);
  table.resize(
      table.size() + lookup.bricks_along(0) * lookup.bricks_along(1) * lookup.bricks_along(2),
      empty);
  for (std::int32_t place = 0; place < std::ssize(cells); ++place) {
    std::int64_t brick = 0, within = 0;
    for (int axis = lookup.box.rank; axis-- > 0;) {
      const std::int64_t cell = cells[place][axis] - lookup.corner[axis];
      brick = brick * lookup.bricks_along(axis) + cell / lookup.brick[axis];
      within = within * lookup.brick[axis] + cell % lookup.brick[axis];
    }
    std::int32_t start = table[lookup.bricks_at + brick];
    if (start == empty) start = new_brick();
    table[lookup.bricks_at + brick] = start;
    table[start + within] = place;
  }
}

/// The marks, along one axis, of the patches that hold a cell. A patch may go round the box.
std::vector<std::int64_t> marks_over(std::int64_t cell, std::int64_t patch, std::int64_t extent) {
  std::vector<std::int64_t> marks;
  for (std::int64_t start = cell - patch + 1; start <= cell; ++start) {
    const std::int64_t mark = floor_mod(start, extent) / patch;
    if (marks.empty() || marks.back() != mark) marks.push_back(mark);
  }
  return marks;
}

void add_marks(CellTable& table, CellLookup& lookup, std::span<const Coordinates> cells) {
  constexpr std::int64_t bits = CellLookup::planes_a_word;
  const int rank = lookup.box.rank;
  lookup.marks_at = std::ssize(table);
  table.resize(table.size() + lookup.marks_a_plane() * ceil_div(lookup.planes(), bits));
  for (const Coordinates& cell : cells) {
    const auto in_box = [&](int axis) { return cell[axis] - lookup.corner[axis]; };
    const std::int64_t plane = rank > 1 ? in_box(rank - 1) : 0, row = rank == 3 ? in_box(1) : 0;
    const std::int64_t first = lookup.marks_at + plane / bits * lookup.marks_a_plane();
    const auto columns = marks_over(in_box(0), CellLookup::mark_width, lookup.box[0]);
    for (const std::int64_t y : marks_over(row, CellLookup::mark_rows, lookup.rows())) {
      for (const std::int64_t x : columns)
        table[first + y * lookup.marks_a_row() + x] |= std::int32_t{1} << plane % bits;
    }
  }
}

void add_cubes(CellTable& table, CellLookup& lookup, std::span<const Coordinates> cells) {
  static_assert(CellLookup::cube_side == 2);
  const int rank = lookup.box.rank;
  lookup.cubes_at = std::ssize(table);
  std::set<Coordinates> covered;
  for (const Coordinates& cell : cells) {
    if (covered.erase(cell) > 0) continue;
    ++lookup.cubes;
    for (int axis = 0; axis < rank; ++axis)
      table.push_back(static_cast<std::int32_t>(cell[axis] - lookup.corner[axis]));
    for (int corner = 1; corner < 1 << rank; ++corner)
      covered.insert({cell[0] + corner % 2, cell[1] + corner / 2 % 2, cell[2] + corner / 4, 0});
  }
}

}  // namespace

CellTable coordinates_of(std::span<const Coordinates> cells, int rank) {
  CellTable table;
  for (const Coordinates& cell : cells) {
    for (int axis = 0; axis < rank; ++axis) table.push_back(static_cast<std::int32_t>(cell[axis]));
  }
  return table;
}

CellLookup add_lookup(CellTable& table, std::span<const Coordinates> cells, int rank) {
  CellLookup lookup = lookup_around(cells, rank);
  add_places(table, lookup, cells);
  add_marks(table, lookup, cells);
  add_cubes(table, lookup, cells);
  return lookup;
}

}  // namespace heddle::detail::points
