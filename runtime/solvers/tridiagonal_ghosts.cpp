#include "runtime/solvers/tridiagonal_ghosts.hpp"

#include <algorithm>

#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

/// A weighted sum of the grid's cells, plus a multiple of the rule's value.
struct RuleTerms {
  std::map<std::int64_t, double> by_depth;  // 0 is the cell at the face
  double of_value = 0;
};

/// For the cell that is `distance` beyond the first one outside. Every kind of rule is here.
RuleTerms terms_of(const BoundaryRule& rule, std::int64_t distance, std::int64_t extent,
                   Where where) {
  switch (rule.kind) {
    case BoundaryKind::none: return {};
    case BoundaryKind::periodic: return {{{floor_mod(-1 - distance, extent), 1}}};
    case BoundaryKind::nearest: return {{{0, 1}}};
    case BoundaryKind::mirror: return {{{distance, 1}}};
    case BoundaryKind::fixed: return {{}, 1};
    case BoundaryKind::dirichlet: return {{{distance, -1}}, 2};
    case BoundaryKind::neumann:
      return {{{distance, 1}}, double_of(rule.spacing) * static_cast<double>(2 * distance + 1)};
    case BoundaryKind::robin: {
      const auto [of_given, of_mirrored] = robin_weights(rule, distance);
      return {{{distance, of_mirrored}}, of_given};
    }
    case BoundaryKind::extrapolate: {
      RuleTerms terms;
      for (int cell = 0; cell <= rule.order; ++cell)
        terms.by_depth[cell] = extrapolation_weight(rule.order, cell, distance);
      return terms;
    }
  }
  fail(where, "solve_tridiagonal cannot use this kind of boundary rule");
}

Values in_grid(const View& view, const Values& cell) {
  Values result;
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    result.push_back(map.source < 0 ? Value(map.origin) : cell[map.source] * map.step + map.origin);
  }
  return result;
}

Value value_of(const BoundaryRule& rule, Type stored, const Values& on_face, Where where) {
  if (!rule.value) return make_constant(loaded_type(stored), rule_number(rule, stored, where));
  return rule.value->shape.rank == 0 ? make_read(rule.value) : Memory(rule.value).load(on_face);
}

/// For the cell at `place` along an axis of the grid, which may lie outside.
RuleTerms terms_at(const Grid& grid, int axis, Side side, std::int64_t place, Where where) {
  const std::int64_t extent = grid.shape[axis];
  const std::int64_t depth = side == Side::low ? place : extent - 1 - place;
  if (depth >= 0) return {{{depth, 1}}};
  if ((grid.rule(axis, Side::low).kind == BoundaryKind::periodic) !=
      (grid.rule(axis, Side::high).kind == BoundaryKind::periodic)) {
    fail(where, "solve_tridiagonal reads beyond axis {} of {}, which is periodic on one face only",
         axis, describe(grid));
  }
  RuleTerms terms = terms_of(grid.rule(axis, side), -1 - depth, extent, where);
  if (!terms.by_depth.empty() && terms.by_depth.rbegin()->first >= extent) {
    fail(where, "{} has too few cells along axis {} for the ghost cell of solve_tridiagonal",
         describe(grid), axis);
  }
  return terms;
}

}  // namespace

Ghost ghost_of(const ViewRef& x, int axis, Side side, Where where) {
  const Grid& grid = *x->grid;
  const auto& maps = x->placement.axes;
  const auto along =
      static_cast<int>(std::ranges::find(maps, axis, &AxisMap::source) - maps.begin());
  if (along >= grid.shape.rank) return {true, {{0, 1}}, {}};  // a broadcast repeats its one cell

  const AxisMap& map = maps[along];
  const std::int64_t length = x->shape[axis];
  const std::int64_t beyond = map.origin + map.step * (side == Side::low ? -1 : length);
  const RuleTerms terms = terms_at(grid, along, side, beyond, where);
  Ghost ghost{!terms.by_depth.empty() || terms.of_value != 0, {}, {}};
  std::map<std::int64_t, double> around;  // the cells of the parent that the view lacks
  for (const auto& [depth, weight] : terms.by_depth) {
    const std::int64_t place = side == Side::low ? depth : grid.shape[along] - 1 - depth;
    const std::int64_t own = (place - map.origin) / map.step;
    const bool is_own = own >= 0 && own < length && map.origin + own * map.step == place;
    (is_own ? ghost.weights[own] : around[place]) = weight;
  }
  if (around.empty() && terms.of_value == 0) return ghost;

  ghost.known = [=, rule = grid.rule(along, side), of_value = terms.of_value](const Values& cell) {
    Values place = in_grid(*x, cell), parts;
    for (const auto& [at, weight] : around) {
      place[along] = at;
      parts.push_back(Memory(parent_of(*x)).load(place) * weight);
    }
    place.erase(place.begin() + along);
    if (of_value != 0) parts.push_back(value_of(rule, x->placement.type, place, where) * of_value);
    return combine(ReductionKind::sum, parts);
  };
  return ghost;
}

}  // namespace heddle::detail::algorithms::tridiagonal
