// Arithmetic on nodes whose types the public templates have already made equal.
#pragma once

#include <heddle/algebra/forms.hpp>

#include "elements/node.hpp"

namespace heddle::detail {

inline NodeRef combine(Op op, const NodeRef& a, const NodeRef& b = {}) {
  return make_op(op, a->type, a, b);
}
inline NodeRef operator+(const NodeRef& a, const NodeRef& b) { return combine(Op::add, a, b); }
inline NodeRef operator-(const NodeRef& a, const NodeRef& b) { return combine(Op::subtract, a, b); }
inline NodeRef operator*(const NodeRef& a, const NodeRef& b) { return combine(Op::multiply, a, b); }
inline NodeRef operator/(const NodeRef& a, const NodeRef& b) { return combine(Op::divide, a, b); }
inline NodeRef operator-(const NodeRef& a) { return combine(Op::negate, a); }

inline NodeRef magnitude(const NodeRef& a) { return combine(Op::fabs, a); }
inline NodeRef is_less(const NodeRef& a, const NodeRef& b) {
  return make_op(Op::less, Type::boolean, a, b);
}
inline NodeRef is_equal(const NodeRef& a, const NodeRef& b) {
  return make_op(Op::equal, Type::boolean, a, b);
}
inline NodeRef choose(const NodeRef& condition, const NodeRef& a, const NodeRef& b) {
  return make_op(Op::select, a->type, condition, a, b);
}

template <HostNumber T>
NodeRef constant_like(const NodeRef& model, T value) {
  return make_constant(model->type, Number(value));
}

/// Adds to a sum that starts out null, so that it has no leading zero.
inline void accumulate(NodeRef& sum, const NodeRef& term) { sum = sum ? sum + term : term; }

}  // namespace heddle::detail
