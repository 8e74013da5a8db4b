// OpenCL C's integer and bit functions, element by element.
#pragma once

#include <heddle/elements/maths.hpp>

namespace heddle {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_FUNCTION(name)                                        \
  template <detail::Symbolic A>                                             \
  auto name(const A& x) {                                                   \
    return detail::on_integers<detail::Arithmetic<A>>(detail::Op::name, x); \
  }
HEDDLE_DETAIL_UNARY_INTEGER(HEDDLE_DETAIL_FUNCTION)
#undef HEDDLE_DETAIL_FUNCTION

#define HEDDLE_DETAIL_FUNCTION(name)                                              \
  template <class A, class B>                                                     \
    requires detail::Operands<A, B>                                               \
  auto name(const A& x, const B& y) {                                             \
    return detail::on_integers<detail::Arithmetic<A, B>>(detail::Op::name, x, y); \
  }
HEDDLE_DETAIL_BINARY_INTEGER(HEDDLE_DETAIL_FUNCTION)
#undef HEDDLE_DETAIL_FUNCTION
// NOLINTEND(bugprone-macro-parentheses)

template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto mad_sat(const A& a, const B& b, const C& c) {
  return detail::on_integers<detail::Arithmetic<A, B, C>>(detail::Op::mad_sat, a, b, c);
}

template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto mad_hi(const A& a, const B& b, const C& c) {
  return heddle::mul_hi(Expr<detail::Arithmetic<A, B, C>>(a), b) + c;
}

/// `|a - b|` as an unsigned integer, which cannot overflow.
template <class A, class B>
  requires detail::Operands<A, B>
auto abs_diff(const A& a, const B& b) {
  return cast<std::make_unsigned_t<detail::Arithmetic<A, B>>>(heddle::max(a, b) -
                                                              heddle::min(a, b));
}

/// The bits of `b` where `mask` has a one, and of `a` elsewhere.
template <class A, class B, class Mask>
  requires detail::Operands<A, B, Mask>
auto bitselect(const A& a, const B& b, const Mask& mask) {
  const Expr<detail::Arithmetic<A, B, Mask>> ones = mask;
  return (a & ~ones) | (b & ones);
}

/// `high` and `low` side by side in an integer of twice their width.
template <detail::Symbolic High, detail::Operand Low>
auto upsample(const High& high, const Low& low) {
  using T = detail::ValueOf<High>;
  static_assert(detail::Integer<T> && sizeof(T) < 8, "heddle: upsample takes 8 to 32-bit integers");
  using Signed = std::conditional_t<sizeof(T) == 1, std::int16_t,
                                    std::conditional_t<sizeof(T) == 2, std::int32_t, std::int64_t>>;
  using Wide = std::conditional_t<std::is_signed_v<T>, Signed, std::make_unsigned_t<Signed>>;
  return cast<Wide>(high) << detail::constant<Wide>(8 * sizeof(T)) |
         cast<Wide>(Expr<std::make_unsigned_t<T>>(low));
}

}  // namespace heddle
