#include "runtime/solvers/tridiagonal_ends.hpp"

#include <algorithm>

#include "runtime/algorithms/cell_reader.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

bool is_just(const Ghost& ghost, std::int64_t place) {
  return !ghost.known && ghost.weights == decltype(ghost.weights){{place, 1}};
}

/// Whether the row at `end` stays tridiagonal with the ghost put in.
bool fits_row(const Ghost& ghost, std::int64_t end) {
  return std::ranges::all_of(ghost.weights,
                             [&](const auto& term) { return std::abs(term.first - end) <= 1; });
}

Row with_ghost(Row row, const Ghost& ghost, Side side, std::int64_t end, const Values& cell) {
  if (ghost.is_wall) {
    const Value zero = Value(0).as(row.right.type());
    return {zero, Value(1).as(zero.type()), zero, ghost.known ? ghost.known(cell) : zero};
  }
  Value& outward = side == Side::low ? row.lower : row.upper;
  Value& inward = side == Side::low ? row.upper : row.lower;
  for (const auto& [place, weight] : ghost.weights) {
    Value& coefficient = place == end ? row.diagonal : inward;
    coefficient = coefficient + outward * weight;
  }
  if (ghost.known) row.right = row.right - outward * ghost.known(cell);
  outward = Value(0).as(outward.type());
  return row;
}

/// For ghosts that reach further in. The solution is linear in the two, so three solves with known
/// ghosts leave two equations for each line.
void solve_by_superposition(const Lines& lines, const Ghost& low, const Ghost& high) {
  const Type type = loaded_type(lines.result->placement.type);
  const Value zero = Value(0).as(type), one = Value(1).as(type);
  const auto response = [&](std::optional<Side> raised) {
    Lines part = lines;
    part.result = workspace(device_of(lines.result), type, lines.result->shape.used());
    if (raised) part.columns.back() = {[&](const Values&) -> const Value& { return zero; }, true};
    const auto held = [&](const Ghost& ghost, Side side) {
      Ghost result{ghost.exists, {}, {}, ghost.is_wall};
      if (ghost.exists && raised == side)
        result.known = [&](const Values&) -> const Value& { return one; };
      return result;
    };
    solve_between(part, held(low, Side::low), held(high, Side::high));
    return Memory(part.result);
  };
  const Memory plain = response({}), to_low = response(Side::low), to_high = response(Side::high);

  const auto superpose = [&](const Values& cell) {
    const auto between_ghosts = [&](const Ghost& ghost) {
      Between sum{ghost.known ? ghost.known(cell) : zero, zero, zero};
      for (const auto& [place, weight] : ghost.weights) {
        Values at = cell;
        at[lines.axis] = place;
        sum.constant = sum.constant + plain.load(at) * weight;
        sum.by_before = sum.by_before + to_low.load(at) * weight;
        sum.by_after = sum.by_after + to_high.load(at) * weight;
      }
      return sum;
    };
    const Between a = between_ghosts(low), b = between_ghosts(high);
    Pivots pivots;
    const Value inverse =
        pivots.inverse((one - a.by_before) * (one - b.by_after) - a.by_after * b.by_before);
    const Between own{plain.load(cell), to_low.load(cell), to_high.load(cell)};
    const Value x = own.at((a.constant * (one - b.by_after) + a.by_after * b.constant) * inverse,
                           (b.constant * (one - a.by_before) + b.by_before * a.constant) * inverse);
    Memory(lines.result)
        .store(cell, checked_finite({pivots.checked(x)}, lines.result->placement.type)[0]);
  };
  for_each_cell(lines.result->shape, superpose, lines.where);
}

}  // namespace

void solve_between(Lines lines, const Ghost& low, const Ghost& high) {
  const std::int64_t last = lines.result->shape[lines.axis] - 1;
  if (is_just(low, last) && is_just(high, 0)) return solve_lines(lines);
  if (!fits_row(low, 0) || !fits_row(high, last)) return solve_by_superposition(lines, low, high);
  lines.end_row = [&](Side side, const Row& row, const Values& cell) {
    return side == Side::low ? with_ghost(row, low, side, 0, cell)
                             : with_ghost(row, high, side, last, cell);
  };
  solve_lines(lines);
}

}  // namespace heddle::detail::algorithms::tridiagonal
