// C++'s operators on device values, and `select`.
#pragma once

#include <heddle/elements/expr.hpp>

namespace heddle {
namespace detail {

template <class... X>
auto arithmetic(Op op, const X&... operands) {
  return open_like<X...>(apply<Arithmetic<X...>>(op, operands...));
}

template <class T, class... X>
Expr<T> on_integers(Op op, const X&... operands) {
  static_assert(!Floating<T>, "heddle: this needs integers: use cast<T>(), or fmod for %");
  return apply<T>(op, operands...);
}

template <class A, class B>
Expr<bool> compare(Op op, const A& a, const B& b) {
  // A bool against a host integer compares as int, so that `flag == 2` is merely false.
  return apply<bool, std::conditional_t<std::same_as<ValueOf<A>, ValueOf<B>>, Common<A, B>,
                                        Arithmetic<A, B>>>(op, a, b);
}

template <class X>
NodeRef condition_node(const X& condition) {
  static_assert(std::same_as<ValueOf<X>, bool>,
                "heddle: a condition is a bool: compare with 0, or use cast<bool>()");
  return node_of(condition);
}

template <class A, class B>
Expr<bool> logical(Op op, const A& a, const B& b) {
  return Inside::make<Expr<bool>>(make_op(op, Type::boolean, condition_node(a), condition_node(b)));
}

/// The count has any integer type, and is taken modulo the width of the shifted value.
template <class A, class B>
auto shift_bits(Op op, const A& value, const B& count) {
  using T = std::conditional_t<Flexible<A>, Arithmetic<A, B>, Arithmetic<A>>;
  if constexpr (Flexible<B> || Floating<ValueOf<B>>) {
    return on_integers<T>(op, value, count);
  } else {
    return on_integers<T>(op, value,
                          Inside::make<Expr<T>>(make_convert(type_of<T>, node_of(count))));
  }
}

template <class X>
concept Assignable = Symbolic<X> && std::is_assignable_v<X, Assigned<ValueOf<X>>>;

/// What `i, j` gives, so that `u[i, j]` does not quietly mean `u[j]`.
struct CommaSeparated {};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_OPERATOR(symbol, result)   \
  template <class A, class B>                    \
    requires detail::Operands<A, B>              \
  auto operator symbol(const A& a, const B& b) { \
    using namespace detail;                      \
    return result;                               \
  }
HEDDLE_DETAIL_OPERATOR(+, arithmetic(Op::add, a, b))
HEDDLE_DETAIL_OPERATOR(-, arithmetic(Op::subtract, a, b))
HEDDLE_DETAIL_OPERATOR(*, arithmetic(Op::multiply, a, b))
HEDDLE_DETAIL_OPERATOR(/, arithmetic(Op::divide, a, b))
HEDDLE_DETAIL_OPERATOR(%, (on_integers<Arithmetic<A, B>>(Op::modulo, a, b)))
HEDDLE_DETAIL_OPERATOR(&, (on_integers<Common<A, B>>(Op::bit_and, a, b)))
HEDDLE_DETAIL_OPERATOR(|, (on_integers<Common<A, B>>(Op::bit_or, a, b)))
HEDDLE_DETAIL_OPERATOR(^, (on_integers<Common<A, B>>(Op::bit_xor, a, b)))
HEDDLE_DETAIL_OPERATOR(<<, shift_bits(Op::shift_left, a, b))
HEDDLE_DETAIL_OPERATOR(>>, shift_bits(Op::shift_right, a, b))
HEDDLE_DETAIL_OPERATOR(<, compare(Op::less, a, b))
HEDDLE_DETAIL_OPERATOR(<=, compare(Op::less_equal, a, b))
HEDDLE_DETAIL_OPERATOR(>, compare(Op::less, b, a))
HEDDLE_DETAIL_OPERATOR(>=, compare(Op::less_equal, b, a))
HEDDLE_DETAIL_OPERATOR(==, compare(Op::equal, a, b))
HEDDLE_DETAIL_OPERATOR(!=, compare(Op::not_equal, a, b))
HEDDLE_DETAIL_OPERATOR(&&, logical(Op::bit_and, a, b))
HEDDLE_DETAIL_OPERATOR(||, logical(Op::bit_or, a, b))
#undef HEDDLE_DETAIL_OPERATOR

#define HEDDLE_DETAIL_COMPOUND(compound, symbol)                                        \
  template <detail::Assignable A>                                                       \
  decltype(auto) operator compound(A&& target,                                          \
                                   const detail::Assigned<detail::ValueOf<A>>& value) { \
    using Value = detail::Assigned<detail::ValueOf<A>>;                                 \
    return std::forward<A>(target) = Value(target symbol value, value.where);           \
  }
HEDDLE_DETAIL_COMPOUND(+=, +)
HEDDLE_DETAIL_COMPOUND(-=, -)
HEDDLE_DETAIL_COMPOUND(*=, *)
HEDDLE_DETAIL_COMPOUND(/=, /)
HEDDLE_DETAIL_COMPOUND(%=, %)
HEDDLE_DETAIL_COMPOUND(&=, &)
HEDDLE_DETAIL_COMPOUND(|=, |)
HEDDLE_DETAIL_COMPOUND(^=, ^)
#undef HEDDLE_DETAIL_COMPOUND
// NOLINTEND(bugprone-macro-parentheses)

template <detail::Assignable A, detail::Operand B>
decltype(auto) operator<<=(A&& target, const B& count) {
  return std::forward<A>(target) = target << count;
}
template <detail::Assignable A, detail::Operand B>
decltype(auto) operator>>=(A&& target, const B& count) {
  return std::forward<A>(target) = target >> count;
}

template <detail::Assignable A>
decltype(auto) operator++(A&& target) {
  return std::forward<A>(target) += detail::constant<detail::ValueOf<A>>(1);
}
template <detail::Assignable A>
decltype(auto) operator--(A&& target) {
  return std::forward<A>(target) -= detail::constant<detail::ValueOf<A>>(1);
}
template <detail::Assignable A>
Expr<detail::ValueOf<A>> operator++(A&& target, int) {
  const Expr<detail::ValueOf<A>> before = target;
  ++std::forward<A>(target);
  return before;
}
template <detail::Assignable A>
Expr<detail::ValueOf<A>> operator--(A&& target, int) {
  const Expr<detail::ValueOf<A>> before = target;
  --std::forward<A>(target);
  return before;
}

template <detail::Symbolic A>
auto operator+(const A& a) {
  return detail::open_like<A>(Expr<detail::Arithmetic<A>>(a));
}
template <detail::Symbolic A>
auto operator-(const A& a) {
  return detail::arithmetic(detail::Op::negate, a);
}
template <detail::Symbolic A>
auto operator~(const A& a) {
  return detail::on_integers<detail::ValueOf<A>>(detail::Op::bit_not, a);
}
template <detail::Symbolic A>
Expr<bool> operator!(const A& a) {
  using namespace detail;
  return Inside::make<Expr<bool>>(make_op(Op::bit_not, Type::boolean, condition_node(a)));
}

template <class A, class B>
  requires detail::Operands<A, B>
detail::CommaSeparated operator,(const A& /*a*/, const B& /*b*/) {
  return {};
}

/// Evaluates both sides, and gives one.
template <class Condition, class A, class B>
  requires detail::Operands<Condition, A, B>
auto select(const Condition& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  using T = Common<A, B>;
  return open_like<A, B>(
      Inside::make<Expr<T>>(make_op(Op::select, type_of<T>, condition_node(condition),
                                    node_as<T>(if_true), node_as<T>(if_false))));
}

}  // namespace heddle
