// OpenCL C's maths, common and relational functions, element by element.
#pragma once

#include <heddle/elements/casts.hpp>
#include <heddle/elements/operators.hpp>
#include <limits>
#include <numbers>
#include <utility>

namespace heddle {
namespace detail {

template <class... X>
struct RealOf {
  using type = Common<X...>;  // NOLINT(readability-identifier-naming)
  static_assert(Floating<type>, "heddle: this needs float or double: use cast<T>()");
};
template <class... X>
using Real = typename RealOf<X...>::type;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_FUNCTION(name)                            \
  template <detail::Symbolic A>                                 \
  auto name(const A& x) {                                       \
    return detail::apply<detail::Real<A>>(detail::Op::name, x); \
  }
HEDDLE_DETAIL_UNARY_MATHS(HEDDLE_DETAIL_FUNCTION)
#undef HEDDLE_DETAIL_FUNCTION

#define HEDDLE_DETAIL_FUNCTION(name)                                  \
  template <class A, class B>                                         \
    requires detail::Operands<A, B>                                   \
  auto name(const A& x, const B& y) {                                 \
    return detail::apply<detail::Real<A, B>>(detail::Op::name, x, y); \
  }
HEDDLE_DETAIL_BINARY_MATHS(HEDDLE_DETAIL_FUNCTION)
#undef HEDDLE_DETAIL_FUNCTION

#define HEDDLE_DETAIL_FUNCTION(name)                                                          \
  template <class A, class B>                                                                 \
    requires detail::Operands<A, B>                                                           \
  auto name(const A& x, const B& n) {                                                         \
    using namespace detail;                                                                   \
    using T = Real<A>;                                                                        \
    return Inside::make<Expr<T>>(make_op(Op::name, type_of<T>, node_of(x), node_as<int>(n))); \
  }
HEDDLE_DETAIL_EXPONENT_MATHS(HEDDLE_DETAIL_FUNCTION)
#undef HEDDLE_DETAIL_FUNCTION

#define HEDDLE_DETAIL_FUNCTION(name)                                  \
  template <detail::Symbolic A>                                       \
  Expr<bool> name(const A& x) {                                       \
    return detail::apply<bool, detail::Real<A>>(detail::Op::name, x); \
  }
HEDDLE_DETAIL_FLOAT_TESTS(HEDDLE_DETAIL_FUNCTION)
#undef HEDDLE_DETAIL_FUNCTION
// NOLINTEND(bugprone-macro-parentheses)

/// `a * b + c`, rounded once.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto fma(const A& a, const B& b, const C& c) {
  return detail::apply<detail::Real<A, B, C>>(detail::Op::fma, a, b, c);
}

template <detail::Symbolic A>
Expr<int> ilogb(const A& x) {
  return detail::apply<int, detail::Real<A>>(detail::Op::ilogb, x);
}

/// `min` and `max` pass NaN on; `fmin` and `fmax` drop it.
template <class A, class B>
  requires detail::Operands<A, B>
auto min(const A& a, const B& b) {
  return detail::apply<detail::Common<A, B>>(detail::Op::min, a, b);
}
template <class A, class B>
  requires detail::Operands<A, B>
auto max(const A& a, const B& b) {
  return detail::apply<detail::Common<A, B>>(detail::Op::max, a, b);
}
template <class A, class Low, class High>
  requires detail::Operands<A, Low, High>
auto clamp(const A& x, const Low& low, const High& high) {
  return heddle::min(heddle::max(Expr<detail::Common<A, Low, High>>(x), low), high);
}

/// Keeps the operand's type, so the lowest signed integer wraps to itself.
template <detail::Symbolic A>
auto abs(const A& operand) {
  using T = detail::ValueOf<A>;
  const Expr<T> x = operand;
  if constexpr (detail::Floating<T>) {
    return heddle::fabs(x);
  } else if constexpr (std::is_signed_v<T>) {
    return heddle::max(x, -x);
  } else {
    return x;
  }
}

/// -1, 0 or 1. NaN stays NaN.
template <detail::Symbolic A>
auto sign(const A& operand) {
  using T = detail::Arithmetic<A>;
  const Expr<T> x = operand, zero, one = detail::constant<T>(1);
  return heddle::select(x > zero, one, heddle::select(x < zero, -one, x));
}

template <detail::Symbolic A>
auto degrees(const A& angle) {
  return detail::constant<detail::Real<A>>(180 / std::numbers::pi) * angle;
}
template <detail::Symbolic A>
auto radians(const A& angle) {
  return detail::constant<detail::Real<A>>(std::numbers::pi / 180) * angle;
}

/// `a` at `t` = 0 and `b` at `t` = 1.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto mix(const A& a, const B& b, const C& t) {
  const Expr<detail::Real<A, B, C>> from = a;
  return from + (b - from) * t;
}

/// 0 below `edge`, else 1.
template <class A, class B>
  requires detail::Operands<A, B>
auto step(const A& edge, const B& x) {
  return cast<detail::Real<A, B>>(!(x < edge));
}

template <class Low, class High, class A>
  requires detail::Operands<Low, High, A>
auto smoothstep(const Low& low, const High& high, const A& x) {
  const Expr<detail::Real<Low, High, A>> start = low;
  const auto t = heddle::clamp((x - start) / (high - start), 0, 1);
  return t * t * (3 - 2 * t);
}

/// `x - floor(x)`, always below 1.
template <detail::Symbolic A>
auto fract(const A& x) {
  using T = detail::Real<A>;
  const auto below_one = detail::constant<T>(1 - std::numeric_limits<T>::epsilon() / 2);
  return heddle::select(heddle::isinf(x), heddle::copysign(Expr<T>(), x),
                        heddle::min(x - heddle::floor(x), below_one));
}

/// The fraction and the whole part, both with the sign of `x`.
template <detail::Symbolic A>
auto modf(const A& x) {
  const auto whole = heddle::trunc(x);
  return std::pair{heddle::copysign(heddle::select(heddle::isinf(x), 0, x - whole), x), whole};
}

/// A mantissa of magnitude in [0.5, 1) and its power of two.
template <detail::Symbolic A>
auto frexp(const A& x) {
  const Expr<int> exponent = heddle::select(heddle::isfinite(x) && x != 0, heddle::ilogb(x) + 1, 0);
  return std::pair{heddle::ldexp(x, -exponent), exponent};
}

template <detail::Symbolic A>
auto sincos(const A& x) {
  return std::pair{heddle::sin(x), heddle::cos(x)};
}

template <class A, class B>
  requires detail::Operands<A, B>
Expr<bool> isunordered(const A& a, const B& b) {
  using Value = Expr<detail::Real<A, B>>;
  return heddle::isnan(Value(a)) || heddle::isnan(Value(b));
}

}  // namespace heddle
