#include "runtime/solvers/tridiagonal_ghosts.hpp"

#include <algorithm>

#include "elements/boundary_rule.hpp"
#include "elements/face_formula.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

Values in_grid(const View& view, const Values& cell) {
  Values result;
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    result.push_back(map.source < 0 ? Value(map.origin) : cell[map.source] * map.step + map.origin);
  }
  return result;
}

/// `ghost` is the coordinate in space of the cell beyond the face.
Value formula_at(const FaceFormula& formula, const Values& on_face, Callback<double()> ghost) {
  Values values;
  const auto value_of = [&](const FaceTerm& term) -> Value {
    if (term.kind == FaceTerm::Kind::coordinate) return on_face[term.bits].as(term.type);
    if (term.kind == FaceTerm::Kind::ghost_position)
      return make_constant(term.type, Number(ghost()));
    if (term.view && term.view->grid->shape.rank == 0) return make_read(term.view);
    if (term.view) return Memory(parent_of(*term.view)).load(in_grid(*term.view, on_face));
    auto node = new_node(term.op, term.type, term.bits);
    for (const int operand : term.operands) add_operand(*node, values[operand].node());
    return share(std::move(node));
  };
  for (const FaceTerm& term : formula.terms) values.push_back(value_of(term));
  return values.back();
}

Value value_of(const View& x, int axis, Side side, std::int64_t distance, const Values& on_face,
               Where where) {
  const BoundaryRule& rule = x.grid->rule(axis, side);
  const Type stored = x.placement.type;
  if (rule.formula) {
    return formula_at(*rule.formula, on_face,
                      [&] { return ghost_position(*x.grid, axis, side, distance); });
  }
  if (!rule.value) return make_constant(loaded_type(stored), rule_number(rule, stored, where));
  return rule.value->shape.rank == 0 ? make_read(rule.value) : Memory(rule.value).load(on_face);
}

/// For the cell that is `distance` beyond the first one outside, or inside if that is negative.
GhostTerms terms_at(const Grid& grid, int axis, Side side, std::int64_t distance, Where where) {
  GhostTerms terms = ghost_terms(grid, axis, side, distance);
  if (distance < 0) return terms;
  if ((grid.rule(axis, Side::low).kind == BoundaryKind::periodic) !=
      (grid.rule(axis, Side::high).kind == BoundaryKind::periodic)) {
    fail(where, "solve_tridiagonal reads beyond axis {} of {}, which is periodic on one face only",
         axis, describe(grid));
  }
  if (!terms.by_depth.empty() && terms.by_depth.rbegin()->first >= grid.shape[axis]) {
    fail(where, "{} has too few cells along axis {} for the ghost cell of solve_tridiagonal",
         describe(grid), axis);
  }
  return terms;
}

}  // namespace

Ghost ghost_of(const ViewRef& x, int axis, Side side, Where where) {
  const Grid& grid = *x->grid;
  if (const std::string why = obstacle_to_solve(grid); !why.empty()) fail(where, "{}", why);
  const auto& maps = x->placement.axes;
  const auto along =
      static_cast<int>(std::ranges::find(maps, axis, &AxisMap::source) - maps.begin());
  if (along >= grid.shape.rank) return {true, {{0, 1}}, {}};  // a broadcast repeats its one cell

  const AxisMap& map = maps[along];
  const std::int64_t length = x->shape[axis];
  const std::int64_t end = map.origin + (side == Side::low ? 0 : map.step * (length - 1));
  const std::int64_t end_depth = side == Side::low ? end : grid.shape[along] - 1 - end;
  const bool is_wall = end_depth == 0 && grid.holds_wall(along, side);
  const std::int64_t distance = is_wall ? -1 : map.step - 1 - end_depth;
  const GhostTerms terms = terms_at(grid, along, side, distance, where);
  Ghost ghost{!terms.by_depth.empty() || terms.of_value != 0, {}, {}, is_wall};
  std::map<std::int64_t, double> around;  // the cells of the parent that the view lacks
  for (const auto& [depth, weight] : terms.by_depth) {
    const std::int64_t place = side == Side::low ? depth : grid.shape[along] - 1 - depth;
    const std::int64_t own = (place - map.origin) / map.step;
    const bool is_own = own >= 0 && own < length && map.origin + own * map.step == place;
    (is_own ? ghost.weights[own] : around[place]) = weight;
  }
  if (around.empty() && terms.of_value == 0) return ghost;

  ghost.known = [=, of_value = terms.of_value](const Values& cell) {
    Values place = in_grid(*x, cell), parts;
    for (const auto& [at, weight] : around) {
      place[along] = at;
      parts.push_back(Memory(parent_of(*x)).load(place) * weight);
    }
    place.erase(place.begin() + along);
    if (of_value != 0)
      parts.push_back(value_of(*x, along, side, distance, place, where) * of_value);
    return combine(ReductionKind::sum, parts);
  };
  return ghost;
}

}  // namespace heddle::detail::algorithms::tridiagonal
