#include "elements/boundary_rule.hpp"

#include <bit>
#include <cmath>
#include "elements/domain.hpp"
#include "elements/face_formula.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/recorder.hpp"
#include "elements/types.hpp"

namespace heddle::detail {
namespace {

constexpr int max_extrapolation_order = 8;

bool leads_to(const Grid& from, const Grid& to) {
  bool found = &from == &to;
  from.for_each_boundary_value(
      [&](const View& value) { found = found || leads_to(*value.grid, to); });
  return found;
}

void check_value(const View& field, int axis, const View& value, Where where) {
  if (loaded_type(value.placement.type) != loaded_type(field.placement.type)) {
    fail(where, "{} holds {}, but its boundary value, {}, holds {}", describe(field),
         name_of(field.placement.type), describe(value), name_of(value.placement.type));
  }
  const Shape face = face_shape(field.shape, axis);
  if (value.shape.rank > 0 && (value.shape != face || !value.covers_grid())) {
    fail(where, "the faces of axis {} of {} take a Scalar or a whole field of {}, not {}", axis,
         describe(field), describe(face), describe(value));
  }
}

/// Gives the rule a formula, unless its value is a number, a Scalar or a field over the face.
void take_value(BoundaryRule& rule, const View& field, int axis, Side side, Where where) {
  if (rule.value && rule.value->grid->shape.rank >= field.shape.rank)
    rule.expression = read_node(std::exchange(rule.value, nullptr));
  if (rule.value) check_value(field, axis, *rule.value, where);
  if (rule.expression) {
    if (rule.expression->type != loaded_type(field.placement.type)) {
      fail(where, "{} holds {}, but its boundary value is {}: use cast<T>()", describe(field),
           name_of(field.placement.type), name_of(rule.expression->type));
    }
    rule.formula = std::make_shared<FaceFormula>(face_formula(field, axis, side, rule, where));
    rule.expression = {};
  }
  for_each_value_of(rule, [&](const View& value) {
    if (!leads_to(*value.grid, *field.grid)) return;
    fail(where,
         "{} cannot be its own boundary value, as it is through the rules of {}: copy one of the "
         "two layers to a field over the face",
         describe(field), describe(*value.grid));
  });
}

BoundaryRule slip_rule(const BoundaryRule::Slip& slip, const View& field, int axis, Where where) {
  const std::uint8_t shifted = field.grid->staggering.shifted_axes;
  if (!slip.component && !std::has_single_bit(shifted)) {
    fail(where, "slip() is for a field of vectors, or a component on the faces of a Domain; not {}",
         describe(field));
  }
  const int along = slip.component ? *slip.component - slip.first : std::countr_zero(shifted);
  return Inside::handle(along == axis ? Boundary::dirichlet(0) : Boundary::mirror());
}

void fit_to_domain(BoundaryRule& rule, const View& field, int axis, Side side, Where where) {
  const AxisCells& cells = axis_of(field.grid->staggering, axis);
  if ((rule.kind == BoundaryKind::periodic) != cells.is_periodic) {
    fail(where, "axis {} of the Domain of {} is {}", axis, describe(field),
         cells.is_periodic ? "periodic, so it takes no other rule"
                           : "not periodic: make it with Axis(...).periodic()");
  }
  if (rule.kind < BoundaryKind::dirichlet) return;
  if (!is_floating(field.placement.type)) {
    fail(where, "in a Domain this boundary rule needs floating values, and {} holds {}",
         describe(field), name_of(field.placement.type));
  }
  if (rule.kind != BoundaryKind::neumann && rule.kind != BoundaryKind::robin) return;
  const std::int64_t last = side == Side::low ? 0 : cells.cells - 1;
  const double width =
      cells.is_stretched() ? cells.faces[last + 1] - cells.faces[last] : cells.spacing();
  if (const double given = double_of(rule.spacing);
      given != 1 && !(std::abs(given - width) <= 1e-6 * width)) {
    fail(where, "the rule has the spacing {}, but the Domain of {} has {} there: leave it out",
         given, describe(field), width);
  }
  rule.spacing = Number(width);
  if (rule.kind == BoundaryKind::robin && rule.robin_factors[1] == 0 &&
      field.grid->has_wall_cells(axis)) {
    fail(where, "{} has cells on the wall, where robin needs a derivative: use dirichlet",
         describe(field));
  }
}

bool is_stretched(const Grid& grid, int axis) {
  return grid.staggering && axis_of(grid.staggering, axis).is_stretched();
}

/// `span` is the length from the mirrored cell to the one beyond the face.
RobinWeights robin_over(const BoundaryRule& rule, double span) {
  const auto [a, b] = rule.robin_factors;
  const double divisor = a * span + 2 * b;
  return {2 * span / divisor, (2 * b - a * span) / divisor};
}

GhostTerms extrapolation(const Grid& grid, int axis, Side side, std::int64_t distance) {
  const auto position = [&](std::int64_t at) {
    return is_stretched(grid, axis) ? ghost_position(grid, axis, side, at)
                                    : static_cast<double>(at);
  };
  std::vector<double> points;
  for (int depth = 0; depth <= grid.rule(axis, side).order; ++depth)
    points.push_back(position(-1 - depth));
  GhostTerms terms;
  for (std::int64_t depth = 0;
       const double weight : interpolation_weights(points, position(distance)))
    terms.by_depth[depth++] = weight;
  return terms;
}

}  // namespace

void check_rule_suits(const BoundaryRule& rule, Type stored, Where where) {
  const Type type = loaded_type(stored);
  if (rule.kind >= BoundaryKind::robin && !is_floating(type))
    fail(where, "a Robin or extrapolating boundary needs floating values, not {}", name_of(type));
  if (type == Type::boolean && rule.kind > BoundaryKind::fixed)
    fail(where, "a Dirichlet or Neumann boundary needs numbers, not bool");
  rule_number(rule, stored, where);
  literal_of(type, rule.spacing, where);
  if (rule.order < 0 || rule.order > max_extrapolation_order) {
    fail(where, "extrapolate takes an order from 0 to {}, not {}", max_extrapolation_order,
         rule.order);
  }
  if (rule.kind != BoundaryKind::robin) return;
  const auto [a, b] = rule.robin_factors;
  const double spacing = double_of(rule.spacing);
  if (!std::isfinite(a + b + spacing) || spacing <= 0 || (a == 0 && b == 0)) {
    fail(
        where,
        "robin needs finite factors that are not both 0, and a positive spacing; not {}, {} and {}",
        a, b, spacing);
  }
}

void for_each_value_of(const BoundaryRule& rule, Callback<void(const View&)> visit) {
  if (rule.value) visit(*rule.value);
  if (!rule.formula) return;
  for (const FaceTerm& term : rule.formula->terms) {
    if (term.view) visit(*term.view);
  }
}

bool varies_along_face(const BoundaryRule& rule) {
  return rule.value ? rule.value->shape.rank > 0 : rule.formula && !rule.formula->is_uniform();
}

std::string obstacle_to_solve(const Grid& grid) {
  for (const auto& faces : grid.boundary) {
    for (const BoundaryRule& rule : faces) {
      if (!rule.formula || !rule.formula->has(FaceTerm::Kind::own_cell)) continue;
      return fmt::format(
          "a solve cannot use a boundary value that reads {} itself: write the rule with robin(), "
          "or take the value from a copy",
          describe(grid));
    }
  }
  return "";
}

void for_each_word_of_rules(const Grid& grid, Callback<void(std::uint64_t)> take) {
  const auto add = [&](auto... words) { (take(static_cast<std::uint64_t>(words)), ...); };
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  add(grid.staggering ? 1 + grid.staggering.shifted_axes : 0);
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    if (grid.staggering) {
      const AxisCells& cells = axis_of(grid.staggering, axis);
      add(bits(cells.low), bits(cells.high), cells.digest);
    }
    for (const BoundaryRule& rule : grid.boundary[axis]) {
      add(rule.kind);
      if (rule.kind < BoundaryKind::fixed) continue;
      add(rule.number.type, rule.number.bits, rule.spacing.bits, rule.value != nullptr);
      add(bits(rule.robin_factors[0]), bits(rule.robin_factors[1]), rule.order);
      add(rule.formula ? rule.formula->terms.size() : 0);
      if (!rule.formula) continue;
      for (const FaceTerm& term : rule.formula->terms) {
        add(term.kind, term.op, term.type, term.bits);
        for (const int operand : term.operands) add(operand);
      }
    }
  }
}

RobinWeights robin_weights(const BoundaryRule& rule, std::int64_t distance) {
  return robin_over(rule, static_cast<double>(2 * distance + 1) * double_of(rule.spacing));
}

double ghost_position(const Grid& grid, int axis, Side side, std::int64_t distance) {
  const std::int64_t cell = side == Side::low ? -1 - distance : grid.shape[axis] + distance;
  return axis_of(grid.staggering, axis).position(cell, grid.staggering.is_on_faces(axis));
}

GhostTerms ghost_terms(const Grid& grid, int axis, Side side, std::int64_t distance) {
  if (distance == -1 && grid.holds_wall(axis, side)) return {{}, 1};
  if (distance < 0) return {{{-1 - distance, 1}}};
  const BoundaryRule& rule = grid.rule(axis, side);
  const std::int64_t mirrored = distance + (grid.has_wall_cells(axis) ? 1 : 0);
  const double span = is_stretched(grid, axis)
                          ? std::abs(ghost_position(grid, axis, side, distance) -
                                     ghost_position(grid, axis, side, -1 - mirrored))
                          : static_cast<double>(distance + mirrored + 1) * double_of(rule.spacing);
  switch (rule.kind) {
    case BoundaryKind::none: break;
    case BoundaryKind::periodic: return {{{floor_mod(-1 - distance, grid.shape[axis]), 1}}};
    case BoundaryKind::nearest: return {{{0, 1}}};
    case BoundaryKind::mirror: return {{{mirrored, 1}}};
    case BoundaryKind::fixed: return {{}, 1};
    case BoundaryKind::dirichlet: return {{{mirrored, -1}}, 2};
    case BoundaryKind::neumann: return {{{mirrored, 1}}, span};
    case BoundaryKind::robin: {
      const auto [a, b] = rule.robin_factors;
      if (mirrored > distance) return {{{0, -span * a / b}, {mirrored, 1}}, span / b};
      const auto [of_given, of_mirrored] = robin_over(rule, span);
      return {{{mirrored, of_mirrored}}, of_given};
    }
    case BoundaryKind::extrapolate: return extrapolation(grid, axis, side, distance);
  }
  return {};
}

BoundaryRule rule_for(const View& field, int axis, Side side, BoundaryRule rule, Where where) {
  if (axis < 0 || axis >= field.shape.rank) fail(where, "{} has no axis {}", describe(field), axis);
  if (!field.covers_grid()) {
    fail(where, "{} has no boundary of its own: set it on the whole field", describe(field));
  }
  if (field.element_bytes() != field.grid->cell_bytes) {
    fail(where,
         "the components of {} are interleaved and share their boundary rules: set the rule on "
         "the whole field, or use Storage::by_component",
         describe(field));
  }
  if (rule.slip) rule = slip_rule(*rule.slip, field, axis, where);
  take_value(rule, field, axis, side, where);
  // The members of a struct have been checked one by one.
  if (field.grid->cell_bytes == size_of(field.placement.type))
    check_rule_suits(rule, field.placement.type, where);
  if (field.grid->staggering) fit_to_domain(rule, field, axis, side, where);
  return rule;
}

}  // namespace heddle::detail
