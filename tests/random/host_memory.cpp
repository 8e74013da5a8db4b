#include "host_memory.hpp"

#include <cstring>
#include <optional>
#include <stdexcept>

namespace heddle::oracle {
namespace {

Coordinates in_grid(const View& view, const Coordinates& cell) {
  Coordinates result{};
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    result[axis] = map.origin + (map.source < 0 ? 0 : map.step * cell[map.source]);
  }
  return result;
}

/// Moves `i` inside the grid, or returns the fixed value that it meets on the way.
std::optional<Number> follow_rules(const Grid& grid, int axis, std::int64_t& i) {
  const std::int64_t extent = grid.shape[axis];
  while (i < 0 || i >= extent) {
    const bool low = i < 0;
    const BoundaryRule& rule = grid.rule(axis, low ? Side::low : Side::high);
    switch (rule.kind) {
      case BoundaryKind::none: throw std::out_of_range("a read beyond " + describe(grid));
      case BoundaryKind::periodic: i = floor_mod(i, extent); break;
      case BoundaryKind::nearest: i = low ? 0 : extent - 1; break;
      case BoundaryKind::mirror: i = low ? -1 - i : 2 * extent - 1 - i; break;
      case BoundaryKind::fixed: return rule.number;
    }
  }
  return {};
}

}  // namespace

Bits load_value(Type stored, const std::byte* place) {
  static_assert(std::endian::native == std::endian::little);
  Bits bits = 0;
  std::memcpy(&bits, place, size_of(stored));
  if (stored == Type::f16) return decode_half(static_cast<std::uint16_t>(bits));
  return is_integer(stored) ? wrap_literal(stored, bits) : bits;
}

void store_value(Type stored, std::byte* place, Bits value) {
  if (stored == Type::f16) value = encode_half(exact_value(Type::f32, value));
  std::memcpy(place, &value, size_of(stored));
}

Coordinates cell_at(const Shape& shape, std::int64_t position) {
  Coordinates cell{};
  for (int axis = 0; axis < shape.rank; ++axis) {
    cell[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return cell;
}

Cells& HostMemory::cells(const GridRef& grid) {
  const auto [entry, is_new] = grids_.try_emplace(grid);
  if (is_new) entry->second.resize(grid->shape.cells() * grid->cell_bytes);
  return entry->second;
}

Bits HostMemory::read(const View& view, const Coordinates& cell) {
  Coordinates at = in_grid(view, cell);
  std::optional<Number> fixed;
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    if (const auto met = follow_rules(*view.grid, axis, at[axis])) fixed = met;
  }
  if (fixed) return literal_of(loaded_type(view.placement.type), *fixed);
  return load_value(view.placement.type, place_of(view, at));
}

void HostMemory::write(const View& view, const Coordinates& cell, Bits value) {
  store_value(view.placement.type, place_of(view, in_grid(view, cell)), value);
}

std::byte* HostMemory::place_of(const View& view, const Coordinates& in_grid) {
  const Grid& grid = *view.grid;
  std::int64_t position = 0;
  for (int axis = grid.shape.rank; axis-- > 0;) {
    position = position * grid.shape[axis] + in_grid[axis];
  }
  return &cells(view.grid).at(position * grid.cell_bytes + view.placement.byte_offset);
}

}  // namespace heddle::oracle
