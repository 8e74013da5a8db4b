#include "elements/boundary_rule.hpp"

#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/types.hpp"

namespace heddle::detail {
namespace {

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
  const Type type = loaded_type(field.placement.type);
  if (type == Type::boolean && rule.kind > BoundaryKind::fixed) {
    fail(where, "a Dirichlet or Neumann boundary needs a field of numbers, not of bool");
  }
  if (rule.value) check_value(field, axis, *rule.value, where);
  // The members of a struct are checked where they are read.
  if (field.grid->cell_bytes == size_of(field.placement.type)) {
    rule_number(rule, field.placement.type, where);
    literal_of(type, rule.spacing, where);
  }
  field.grid->boundary[axis][static_cast<std::size_t>(side)] = rule;
}

}  // namespace heddle::detail
