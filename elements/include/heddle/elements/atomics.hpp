// Atomic updates of one element of a field or a LocalArray. Each returns the element's old value.
#pragma once

#include <heddle/elements/element.hpp>

namespace heddle {
namespace detail {

NodeRef record_atomic(AtomicKind kind, const NodeRef& load, NodeRef expected, NodeRef value,
                      Where where);

template <class T>
Expr<T> atomic(AtomicKind kind, const Element<T>& target, const Assigned<T>& value,
               NodeRef expected = {}) {
  static_assert(sizeof(T) >= 4, "heddle: atomics need an element of 32 or 64 bits");
  return {Inside{}, record_atomic(kind, Inside::handle(target), std::move(expected), value.value,
                                  value.where)};
}

template <class T>
using AtomicOperand = std::type_identity_t<Assigned<T>>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_ATOMIC(name, kind, Allowed)                            \
  template <detail::Allowed T>                                               \
  Expr<T> name(Element<T>&& target, const detail::AtomicOperand<T>& value) { \
    return detail::atomic(detail::AtomicKind::kind, target, value);          \
  }
HEDDLE_DETAIL_ATOMIC(atomic_add, add, Computable)
HEDDLE_DETAIL_ATOMIC(atomic_min, min, Computable)
HEDDLE_DETAIL_ATOMIC(atomic_max, max, Computable)
HEDDLE_DETAIL_ATOMIC(atomic_exchange, exchange, Computable)
HEDDLE_DETAIL_ATOMIC(atomic_and, bit_and, Integer)
HEDDLE_DETAIL_ATOMIC(atomic_or, bit_or, Integer)
HEDDLE_DETAIL_ATOMIC(atomic_xor, bit_xor, Integer)
#undef HEDDLE_DETAIL_ATOMIC
// NOLINTEND(bugprone-macro-parentheses)

/// Stores `desired` if the element has the bits of `expected`.
template <class T>
Expr<T> atomic_compare_exchange(Element<T>&& target, const detail::AtomicOperand<T>& expected,
                                const detail::AtomicOperand<T>& desired) {
  return detail::atomic(detail::AtomicKind::compare_exchange, target, desired, expected.value);
}

}  // namespace heddle
