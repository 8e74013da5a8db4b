#include <heddle/solvers/tridiagonal.hpp>

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/memory/held_walls.hpp"
#include "runtime/solvers/tridiagonal_ends.hpp"
#include "runtime/solvers/tridiagonal_substitute.hpp"

namespace heddle::detail {
namespace algorithms::tridiagonal {
namespace {

using FourOperands = std::array<NodeRef, 4>;

void check_operands(const View& x, const FourOperands& operands, int axis, Where where) {
  if (axis < 0 || axis >= x.shape.rank)
    fail(where, "{} has no axis {} to solve along", describe(x), axis);
  constexpr std::array names{"lower", "diagonal", "upper", "b"};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const View* shaped = operands[k]->shaped;
    if (shaped != nullptr) check_same_place(x, *shaped, where);
    if (shaped != nullptr && shaped->shape != x.shape) {
      fail(where, "shapes differ: solve_tridiagonal solves for {}, but {} is an expression of {}",
           describe(x), names[k], describe(*shaped));
    }
  }
}

std::array<Column, 4> columns_of(const View& x, const FourOperands& operands, Where where) {
  constexpr auto writes = CellReader::Writes::same_cell;
  std::array<Column, 4> columns;
  // Those that need no storing come first, since a statement makes the others look out of date.
  for (const bool directly : {true, false}) {
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (columns[k].at || (directly && !CellReader::reads_directly(operands[k], x, writes)))
        continue;
      const CellReader reader(operands[k], x, writes, where);
      columns[k] = {[reader](const Values& cell) { return reader.at(cell); },
                    operands[k]->shaped == nullptr};
    }
  }
  return columns;
}

/// Adds a load that comes to nothing in the kernel. By its view, `set_boundary` finds the Programs
/// that would go on with rules which `x` no longer has.
void note_built_in_rules(Column& column, View x, int axis) {
  for (int along = 0; along < x.grid->shape.rank; ++along) {
    if (x.placement.axes[along].source == axis)
      x.built_in_rules = static_cast<std::uint8_t>(1 << along);
  }
  const Memory marked = std::make_shared<const View>(std::move(x));
  column.at = [marked, at = std::move(column.at)](const Values& cell) {
    const Value value = at(cell);
    return choose(true, value, marked.load(cell));
  };
}

bool follows_constants(const Ghost& ghost) {
  double sum = 0;
  for (const auto& [place, weight] : ghost.weights) sum += weight;
  return sum == 1;
}

/// Rounding would hide the zero pivot of the commonest singular system: a second difference that
/// fixes `x` only up to a constant.
Value fixes_constants(const FourOperands& operands, const Ghost& low, const Ghost& high) {
  const Value lower = operands[0], diagonal = operands[1], upper = operands[2];
  const Value sum = lower + upper + diagonal;
  if (sum.node()->shaped != nullptr || !follows_constants(low) || !follows_constants(high))
    return true;

  return ~(magnitude(sum) < magnitude(diagonal) * epsilon_of(sum.type()));
}

}  // namespace
}  // namespace algorithms::tridiagonal

void submit_tridiagonal(const ViewRef& x, const std::array<NodeRef, 4>& operands, int axis,
                        Where where) {
  using namespace algorithms::tridiagonal;
  algorithms::require_outside_kernel("solve_tridiagonal", where);
  const View& target = algorithms::writable(x, where);
  check_operands(target, operands, axis, where);
  if (target.shape.cells() == 0) return;
  const Ghost low = ghost_of(x, axis, Side::low, where),
              high = ghost_of(x, axis, Side::high, where);
  record_with(substitute_for(x, operands, axis, low, high, where), [&] {
    std::array<Column, 4> columns = columns_of(target, operands, where);
    if (is_recording_program()) note_built_in_rules(columns[0], target, axis);
    solve_between({.result = x,
                   .axis = axis,
                   .columns = std::move(columns),
                   .end_row = {},
                   .may_be_regular = fixes_constants(operands, low, high),
                   .where = where},
                  low, high);
    store_held_walls(x, where);
  });
}

}  // namespace heddle::detail
