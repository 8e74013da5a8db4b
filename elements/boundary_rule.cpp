#include "elements/boundary_rule.hpp"

#include <cmath>
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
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
  Shape face{field.shape.rank - 1};
  for (int along = 0; along < face.rank; ++along) {
    face.extents[along] = field.shape[along < axis ? along : along + 1];
  }
  if (value.shape.rank > 0 && (value.shape != face || !value.covers_grid())) {
    fail(where, "the faces of axis {} of {} take a Scalar or a whole field of {}, not {}", axis,
         describe(field), describe(face), describe(value));
  }
  if (leads_to(*value.grid, *field.grid)) {
    fail(where, "{} cannot be its own boundary value", describe(field));
  }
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

RobinWeights robin_weights(const BoundaryRule& rule, std::int64_t distance) {
  const auto [a, b] = rule.robin_factors;
  const double span = static_cast<double>(2 * distance + 1) * double_of(rule.spacing);
  const double divisor = a * span + 2 * b;
  return {2 * span / divisor, (2 * b - a * span) / divisor};
}

double extrapolation_weight(int order, int cell, std::int64_t distance) {
  double above = 1, below = 1;
  for (int other = 0; other <= order; ++other) {
    if (other == cell) continue;
    above *= static_cast<double>(-1 - distance - other);
    below *= cell - other;
  }
  return above / below;
}

void install_rule(const View& field, int axis, Side side, const BoundaryRule& rule, Where where) {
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
  if (rule.value) check_value(field, axis, *rule.value, where);
  // The members of a struct have been checked one by one.
  if (field.grid->cell_bytes == size_of(field.placement.type))
    check_rule_suits(rule, field.placement.type, where);
  field.grid->boundary[axis][static_cast<std::size_t>(side)] = rule;
}

}  // namespace heddle::detail
