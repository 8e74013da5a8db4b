#include "host_memory.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>

namespace heddle::oracle {
namespace {

double binomial(std::int64_t n, int k) {
  return k == 0 ? 1 : binomial(n - 1, k - 1) * static_cast<double>(n) / k;
}

}  // namespace
namespace {

Coordinates in_grid(const View& view, const Coordinates& cell) {
  Coordinates result{};
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    result[axis] = map.origin + (map.source < 0 ? 0 : map.step * cell[map.source]);
  }
  return result;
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
  return read_in_grid(view, in_grid(view, cell));
}

Bits HostMemory::read_in_grid(const View& view, Coordinates at) {
  const Grid& grid = *view.grid;
  int axis = grid.shape.rank - 1;
  while (axis >= 0 && at[axis] >= 0 && at[axis] < grid.shape[axis]) --axis;
  if (axis < 0) return load_value(view.placement.type, place_of(view, at));

  const std::int64_t i = at[axis], extent = grid.shape[axis];
  const BoundaryRule& rule = grid.rule(axis, i < 0 ? Side::low : Side::high);
  const std::int64_t depth = i < 0 ? -1 - i : i - extent;
  const Type type = loaded_type(view.placement.type);
  const Type held = rule.kind >= BoundaryKind::neumann ? type : view.placement.type;
  const Bits given =
      rule.value ? face_value(grid, *rule.value, axis, at) : literal_of(held, rule.number);
  const auto inside = [&](std::int64_t moved) {
    at[axis] = moved;
    return read_in_grid(view, at);
  };
  const auto mirrored = [&] { return inside(i < 0 ? depth : extent - 1 - depth); };
  const auto times = [&](double weight, Bits value) {
    return compute(Op::multiply, type, {literal_of(type, Number(weight)), value});
  };
  switch (rule.kind) {
    case BoundaryKind::none: break;
    case BoundaryKind::periodic: return inside(floor_mod(i, extent));
    case BoundaryKind::nearest: return inside(i < 0 ? 0 : extent - 1);
    case BoundaryKind::mirror: return mirrored();
    case BoundaryKind::fixed: return given;
    case BoundaryKind::dirichlet:
      return compute(Op::subtract, type, {compute(Op::add, type, {given, given}), mirrored()});
    case BoundaryKind::robin: {
      const auto [a, b] = rule.robin_factors;
      const double apart = static_cast<double>(2 * depth + 1) * double_of(rule.spacing);
      return compute(Op::add, type,
                     {times(2 * apart / (a * apart + 2 * b), given),
                      times((2 * b - a * apart) / (a * apart + 2 * b), mirrored())});
    }
    case BoundaryKind::extrapolate: {
      const auto cell = [&](int k) { return inside(i < 0 ? k : extent - 1 - k); };
      Bits total = cell(0);
      for (int k = 1; k <= rule.order; ++k) {
        // Newton's backward formula, gathered by cells.
        double weight = 0;
        for (int j = k; j <= rule.order; ++j) weight += binomial(depth + j, j) * binomial(j, k);
        const Bits rise = compute(Op::subtract, type, {cell(k), cell(0)});
        total = compute(Op::add, type, {total, times(k % 2 == 0 ? weight : -weight, rise)});
      }
      return total;
    }
    case BoundaryKind::neumann: {
      const std::int64_t cells = 2 * depth + 1;
      const Bits distance = is_floating(type) ? rounded(type, cells) : wrap_literal(type, cells);
      const Bits slope = compute(Op::multiply, type, {given, literal_of(type, rule.spacing)});
      return compute(Op::add, type, {mirrored(), compute(Op::multiply, type, {slope, distance})});
    }
  }
  throw std::out_of_range("a read beyond " + describe(grid));
}

Bits HostMemory::face_value(const Grid& grid, const View& face, int axis, const Coordinates& at) {
  Coordinates on_face{};
  for (int along = 0; along < face.shape.rank; ++along) {
    const int other = along < axis ? along : along + 1;
    const std::int64_t extent = grid.shape[other];
    on_face[along] = grid.rule(other, Side::low).kind == BoundaryKind::periodic
                         ? floor_mod(at[other], extent)
                         : std::clamp<std::int64_t>(at[other], 0, extent - 1);
  }
  return read(face, on_face);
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
