// With its ghost cells taken into its end rows, a line's matrix is tridiagonal on a ring, and so is
// its transpose.
#include "runtime/solvers/tridiagonal_substitute.hpp"

#include <heddle/solvers/tridiagonal.hpp>

#include "elements/fail.hpp"
#include "runtime/algebra/stencil_terms.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

/// A ghost without its known part, which would keep fields alive.
struct End {
  std::int64_t row = 0;
  int outwards = 0;
  bool exists = false, is_wall = false;
  std::map<std::int64_t, double> weights;
};
using Ends = std::array<End, 2>;

Value is_row(const ViewRef& field, int axis, std::int64_t row) {
  return Value(make_coordinate(field, axis)) == row;
}

NodeRef residual_of(const Substitute& own, int axis, const Ends& ends) {
  const ViewRef& x = own.results[0];
  View bare = *x;
  bare.bare_wraps = 0;
  Value left = own.sources[0] - Value(own.coefficients[1]) * make_read(x);
  for (const End& end : ends) {
    const NodeRef cells = make_read(end.exists ? x : std::make_shared<const View>(bare));
    const Value term =
        Value(own.coefficients[1 + end.outwards]) * shifted_along(cells, axis, end.outwards);
    left = left - (end.exists ? term : choose(is_row(x, axis, end.row), 0, term));
  }
  for (const End& end : ends) {
    if (end.is_wall) left = choose(is_row(x, axis, end.row), 0, left);
  }
  return left.node();
}

/// The lower, middle and upper diagonals over the cells of `field`. Sets `is_ring` if the ends
/// meet.
Values diagonals_of(std::span<const NodeRef> given, const ViewRef& field, int axis,
                    const Ends& ends, bool& is_ring, Where where) {
  const std::int64_t n = field->shape[axis];
  Values diagonals(given.begin(), given.end());
  const auto set = [&](int offset, std::int64_t row, const Value& value) {
    diagonals[1 + offset] = choose(is_row(field, axis, row), value, diagonals[1 + offset]);
  };
  for (const End& end : ends) set(end.outwards, end.row, 0);
  for (const End& end : ends) {
    for (const auto& [place, weight] : end.weights) {
      const bool is_near = std::abs(place - end.row) <= 1;
      if (!is_near && place != n - 1 - end.row)
        fail(where,
             "solve_tridiagonal has no derivative where a ghost cell depends on more than the last "
             "two");
      is_ring = is_ring || !is_near;
      const int offset = is_near ? static_cast<int>(place - end.row) : end.outwards;
      set(offset, end.row, diagonals[1 + offset] + Value(given[1 + end.outwards]) * weight);
    }
  }
  for (const End& end : ends) {
    if (!end.is_wall) continue;
    for (const int offset : {-1, 0, 1}) set(offset, end.row, offset == 0 ? 1 : 0);
    set(end.outwards, end.row - end.outwards, 0);
  }
  return diagonals;
}

void apply_inverse(const Substitute::Application& map, int axis, const Ends& ends, Where where) {
  const ViewRef& to = map.to[0];
  const auto field = [&](bool is_periodic) {
    ViewRef cells = workspace(device_of(to), to->placement.type, to->shape.used());
    for (const Side side : {Side::low, Side::high})
      install_rule(*cells, axis, side, is_periodic ? Boundary::periodic() : Boundary::none(),
                   where);
    return cells;
  };
  bool is_ring = false;
  Values diagonals = diagonals_of(map.coefficients, to, axis, ends, is_ring, where);
  if (map.is_transposed) {
    const ViewRef lower = field(true), upper = field(true);
    assign(lower, diagonals[0].node(), where);
    assign(upper, diagonals[2].node(), where);
    diagonals[0] = shifted_along(make_read(upper), axis, -1);
    diagonals[2] = shifted_along(make_read(lower), axis, 1);
  }
  const ViewRef x = field(is_ring);
  submit_tridiagonal(
      x, {diagonals[0].node(), diagonals[1].node(), diagonals[2].node(), make_read(map.from[0])},
      axis, where);
  assign(to, make_read(x), where);
}

}  // namespace

Substitute substitute_for(const ViewRef& x, const std::array<NodeRef, 4>& operands, int axis,
                          const Ghost& low, const Ghost& high, Where where) {
  const Ends ends{{{0, -1, low.exists, low.is_wall, low.weights},
                   {x->shape[axis] - 1, 1, high.exists, high.is_wall, high.weights}}};
  return {{x},
          {operands[3]},
          [=](const Substitute::Application& map) { apply_inverse(map, axis, ends, where); },
          x->shape,
          {operands[0], operands[1], operands[2]},
          [=](const Substitute& own) { return residual_of(own, axis, ends); }};
}

}  // namespace heddle::detail::algorithms::tridiagonal
