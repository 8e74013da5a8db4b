// What central and staggered differences are made of.
#pragma once

#include <cmath>

#include "elements/fail.hpp"
#include "runtime/algebra/term.hpp"

namespace heddle::detail {

inline NodeRef shifted_along(const NodeRef& u, int axis, int distance) {
  if (u->shaped == nullptr) return u;
  Coordinates offsets{};
  offsets[axis] = distance;
  return make_shift(u, std::span(offsets).first(u->shaped->shape.rank));
}

/// As `accumulate`, for a term that is 0 by itself where the field is uniform.
inline void add_difference(NodeRef& sum, const NodeRef& term) {
  if (!sum) return accumulate(sum, term);
  auto node = new_node(Op::add, term->type, nothing_to_cancel);
  add_operand(*node, sum);
  add_operand(*node, term);
  sum = share(std::move(node));
}

/// The weight is a host number, so a changing spacing builds no new kernel.
inline NodeRef with_weight(double weight, const NodeRef& value, Where where) {
  if (!std::isnormal(floating_value(value->type, floating_literal(value->type, weight)))) {
    fail(where, "this spacing gives the weight {}, which {} does not hold", weight,
         name_of(value->type));
  }
  return make_number(value->type, Number(weight)) * value;
}

}  // namespace heddle::detail
