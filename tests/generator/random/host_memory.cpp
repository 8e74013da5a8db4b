#include "host_memory.hpp"
#include "elements/face_formula.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>

namespace heddle::oracle {
namespace {

double binomial(std::int64_t n, int k) {
  return k == 0 ? 1 : binomial(n - 1, k - 1) * static_cast<double>(n) / k;
}

bool has_cells_on_walls(const Grid& grid, int axis) {
  return grid.staggering.is_on_faces(axis) &&
         grid.rule(axis, Side::low).kind != BoundaryKind::periodic;
}

/// For a coordinate that is outside, or on a wall.
Side side_of(std::int64_t i) { return i <= 0 ? Side::low : Side::high; }

bool is_held(const Grid& grid, int axis, std::int64_t i) {
  return has_cells_on_walls(grid, axis) && (i == 0 || i == grid.shape[axis] - 1) &&
         grid.rule(axis, side_of(i)).kind == BoundaryKind::dirichlet;
}

/// The highest axis along which a rule decides the value, or -1.
int ruling_axis(const Grid& grid, const Coordinates& at) {
  int axis = grid.shape.rank - 1;
  while (axis >= 0 && at[axis] >= 0 && at[axis] < grid.shape[axis] &&
         !is_held(grid, axis, at[axis]))
    --axis;
  return axis;
}

Coordinates on_face(const Grid& grid, int axis, const Coordinates& at) {
  Coordinates cell{};
  for (int along = 0; along < grid.shape.rank - 1; ++along) {
    const int other = along < axis ? along : along + 1;
    const std::int64_t extent = grid.shape[other];
    cell[along] = grid.rule(other, Side::low).kind == BoundaryKind::periodic
                      ? floor_mod(at[other], extent)
                      : std::clamp<std::int64_t>(at[other], 0, extent - 1);
  }
  return cell;
}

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

Bits HostMemory::load(const View& view, const Coordinates& cell) {
  return load_value(view.placement.type, place_of(view, in_grid(view, cell)));
}

Bits HostMemory::held_or(const View& view, const Coordinates& cell, Bits value) {
  const Coordinates at = in_grid(view, cell);
  const int axis = ruling_axis(*view.grid, at);
  return axis < 0 || !is_floating(view.placement.type) ? value : given_value(view, axis, at);
}

Bits HostMemory::read(const View& view, const Coordinates& cell) {
  return read_in_grid(view, in_grid(view, cell));
}

Bits HostMemory::read_in_grid(const View& view, Coordinates at) {
  const Grid& grid = *view.grid;
  const int axis = ruling_axis(grid, at);
  // A copy of the cells' bits, which has another type, knows no walls.
  if (axis < 0 || (is_held(grid, axis, at[axis]) && !is_floating(view.placement.type)))
    return load_value(view.placement.type, place_of(view, at));

  const std::int64_t i = at[axis], extent = grid.shape[axis];
  const Bits given = given_value(view, axis, at);
  if (is_held(grid, axis, i)) return given;
  const BoundaryRule& rule = grid.rule(axis, side_of(i));
  const std::int64_t depth = i < 0 ? -1 - i : i - extent;
  const std::int64_t image = depth + (has_cells_on_walls(grid, axis) ? 1 : 0);
  const std::int64_t cells_apart = depth + 1 + image;
  const Type type = loaded_type(view.placement.type);
  const auto inside = [&](std::int64_t moved) {
    at[axis] = moved;
    return read_in_grid(view, at);
  };
  const auto mirrored = [&] { return inside(i < 0 ? image : extent - 1 - image); };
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
      const double apart = static_cast<double>(cells_apart) * double_of(rule.spacing);
      if (image > depth) {
        const Bits on_wall = times(-apart * a / b, inside(i < 0 ? 0 : extent - 1));
        const Bits rise = compute(Op::add, type, {times(apart / b, given), on_wall});
        return compute(Op::add, type, {rise, times(1, mirrored())});
      }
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
      const Bits distance =
          is_floating(type) ? rounded(type, cells_apart) : wrap_literal(type, cells_apart);
      const Bits slope = compute(Op::multiply, type, {given, literal_of(type, rule.spacing)});
      return compute(Op::add, type, {mirrored(), compute(Op::multiply, type, {slope, distance})});
    }
  }
  throw std::out_of_range("a read beyond " + describe(grid));
}

Bits HostMemory::given_value(const View& view, int axis, const Coordinates& at) {
  const Grid& grid = *view.grid;
  const Side side = side_of(at[axis]);
  const BoundaryRule& rule = grid.rule(axis, side);
  const Coordinates cell = on_face(grid, axis, at);
  if (rule.value) return load(*rule.value, cell);
  if (!rule.formula) {
    const Type stored = view.placement.type;
    return literal_of(rule.kind >= BoundaryKind::neumann ? loaded_type(stored) : stored,
                      rule.number);
  }
  std::vector<Bits> values;
  const auto value_of = [&](const FaceTerm& term) {
    if (term.kind == FaceTerm::Kind::read) return load(*term.view, cell);
    if (term.kind == FaceTerm::Kind::own_cell) {
      Coordinates own = at;
      const auto depth = static_cast<std::int64_t>(term.bits);
      own[axis] = side == Side::low ? depth : grid.shape[axis] - 1 - depth;
      return read_in_grid(view, own);
    }
    return compute(term.op, term.type, {values[term.operands[0]], values[term.operands[1]]});
  };
  for (const FaceTerm& term : rule.formula->terms) values.push_back(value_of(term));
  return values.back();
}

void HostMemory::store(const View& view, const Coordinates& cell, Bits value) {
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
