// Operators on vectors, matrices, complex numbers and quaternions, and functions of each component.
#pragma once

#include <heddle/algebra/forms.hpp>
#include <heddle/elements/casts.hpp>
#include <heddle/elements/operators.hpp>

namespace heddle {
namespace detail {

template <class X>
concept OnDevice = Symbolic<X> || DeviceCompound<X>;
/// At least one is on the device, and at least one has several components.
template <class... X>
concept CompoundOperands = (Algebraic<X> && ...) && (OnDevice<X> || ...) && !(Operand<X> && ...);

/// One component of `X`, as an operand of the scalar language and so subject to its typing rules.
template <class X>
using ComponentOf = std::conditional_t<DeviceCompound<X>, Expr<typename AlgebraOf<X>::Component>,
                                       typename AlgebraOf<X>::Component>;
template <class... X>
using ComponentType = Arithmetic<ComponentOf<X>...>;

template <class... X>
struct RealComponentOf {
  using type = ComponentType<X...>;  // NOLINT(readability-identifier-naming)
  static_assert(Floating<type>, "heddle: this needs float or double: use cast<T>()");
};
template <class... X>
using RealComponent = typename RealComponentOf<X...>::type;

/// A side with one leaf meets each leaf of the other.
Nodes elementwise(Op op, const Nodes& a, const Nodes& b);

/// One side of a matrix product. The zeros and ones in a table of host integers cost nothing.
struct Factor {
  Nodes nodes;
  bool is_table;
};
template <class T, class X>
Factor factor_of(const X& x) {
  return {nodes_as<T>(x), std::integral<ComponentOf<X>>};
}
/// `a` has `inner` columns, and `b` as many rows.
Nodes matrix_product(const Factor& a, const Factor& b, int inner);

/// Of two complex numbers or two quaternions.
Nodes hypercomplex_product(const Nodes& a, const Nodes& b);
Nodes hypercomplex_quotient(const Nodes& a, const Nodes& b);

template <class T, class A, class B>
using ShapedLikeEither = ShapedLike<std::conditional_t<Operand<A>, B, A>, T>;

template <class A, class B>
auto add_or_subtract(Op op, const A& a, const B& b) {
  using V = ShapedLikeEither<ComponentType<A, B>, A, B>;
  constexpr bool fine = ConvertsTo<A, V> && ConvertsTo<B, V>;
  static_assert(fine, "heddle: + and - need operands of one shape");
  return expr_of<V>(elementwise(op, nodes_for<V>(a), nodes_for<V>(b)));
}

template <class A, class B>
auto multiply_matrices(const A& a, const B& b) {
  using T = ComponentType<A, B>;
  constexpr int inner = VectorLike<A> ? AlgebraOf<A>::size : AlgebraOf<A>::columns;
  static_assert(inner == AlgebraOf<B>::rows && !Hypercomplex<A> && !Hypercomplex<B>,
                "heddle: a matrix product needs as many columns on the left as rows on the right");
  constexpr int rows = AlgebraOf<A>::size / inner, columns = AlgebraOf<B>::columns;
  using V = std::conditional_t<MatrixLike<A> && MatrixLike<B>, Mat<T, rows, columns>,
                               Vec<T, rows * columns>>;
  return expr_of<V>(matrix_product(factor_of<T>(a), factor_of<T>(b), inner));
}

template <class X>
concept CompoundTarget = DeviceCompound<X> && std::is_assignable_v<X, Expr<ValueType<X>>>;

/// `target = value`, with no place in this header for an error to name as the user's.
template <class Target, class X>
decltype(auto) update(Target&& target, const X& value) {
  using Unplaced = AssignedParts<ValueType<Target>>;
  if constexpr (std::is_assignable_v<Target, Unplaced>) {
    return std::forward<Target>(target) = Unplaced(value, Where{});
  } else {
    return std::forward<Target>(target) = value;
  }
}

}  // namespace detail

/// The vector with these components.
template <class... X>
  requires detail::Operands<X...>
auto vec(const X&... components) {
  return Expr<Vec<detail::Common<X...>, sizeof...(X)>>(components...);
}

template <class A, class B>
  requires detail::CompoundOperands<A, B>
auto operator+(const A& a, const B& b) {
  return detail::add_or_subtract(detail::Op::add, a, b);
}

template <class A, class B>
  requires detail::CompoundOperands<A, B>
auto operator-(const A& a, const B& b) {
  return detail::add_or_subtract(detail::Op::subtract, a, b);
}

/// Vectors multiply component by component; the others as in mathematics.
template <class A, class B>
  requires detail::CompoundOperands<A, B>
auto operator*(const A& a, const B& b) {
  using namespace detail;
  using T = ComponentType<A, B>;
  constexpr bool scales = Operand<A> || Operand<B>;
  if constexpr (!scales && (MatrixLike<A> || MatrixLike<B>)) {
    return multiply_matrices(a, b);
  } else {
    static_assert(scales || SameShape<A, B>, "heddle: * needs a number or operands of one shape");
    const Nodes left = nodes_as<T>(a), right = nodes_as<T>(b);
    return expr_of<ShapedLikeEither<T, A, B>>(scales || VectorLike<A>
                                                  ? elementwise(Op::multiply, left, right)
                                                  : hypercomplex_product(left, right));
  }
}

template <class A, class B>
  requires detail::CompoundOperands<A, B>
auto operator/(const A& a, const B& b) {
  using namespace detail;
  static_assert(!MatrixLike<B>, "heddle: a matrix is no divisor: use solve() or inverse()");
  static_assert(Operand<A> || Operand<B> || SameShape<A, B>,
                "heddle: / needs a number or operands of one shape");
  if constexpr (Hypercomplex<B>) {
    using V = ShapedLike<B, RealComponent<A, B>>;
    return expr_of<V>(hypercomplex_quotient(nodes_for<V>(a), nodes_for<V>(b)));
  } else {
    using T = ComponentType<A, B>;
    return expr_of<ShapedLikeEither<T, A, B>>(
        elementwise(Op::divide, nodes_as<T>(a), nodes_as<T>(b)));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_COMPOUND(compound, symbol)                         \
  template <detail::CompoundTarget A, detail::Algebraic B>               \
  decltype(auto) operator compound(A&& target, const B& value) {         \
    return detail::update(std::forward<A>(target), target symbol value); \
  }
HEDDLE_DETAIL_COMPOUND(+=, +)
HEDDLE_DETAIL_COMPOUND(-=, -)
HEDDLE_DETAIL_COMPOUND(*=, *)
HEDDLE_DETAIL_COMPOUND(/=, /)
#undef HEDDLE_DETAIL_COMPOUND
// NOLINTEND(bugprone-macro-parentheses)

/// Applies a function of expressions to the matching components of values of one shape.
template <class F, detail::DeviceCompound A, detail::DeviceCompound... Rest>
auto componentwise(const F& function, const A& first, const Rest&... rest) {
  using namespace detail;
  static_assert(Algebraic<A> && (SameShape<A, Rest> && ...),
                "heddle: componentwise needs operands of one shape");
  using T = ValueOf<std::invoke_result_t<const F&, ComponentOf<A>, ComponentOf<Rest>...>>;
  const auto each = [&](const auto&... operands) {
    Nodes nodes;
    for (int k = 0; k < AlgebraOf<A>::size; ++k) nodes.push_back(node_of(function(operands[k]...)));
    return nodes;
  };
  const auto components = []<class X>(const X& operand) {
    std::vector<ComponentOf<X>> all;
    visit_values(operand, [&](const auto& leaf) { all.emplace_back(leaf); });
    return all;
  };
  return expr_of<ShapedLike<A, T>>(each(components(first), components(rest)...));
}

template <class A>
  requires detail::CompoundOperands<A>
auto operator-(const A& a) {
  return heddle::componentwise([](const auto& x) { return -x; }, a);
}

template <detail::Storable T, class A>
  requires detail::CompoundOperands<A>
auto cast(const A& a, Rounding rounding = Rounding::usual) {
  return heddle::componentwise([=](const auto& x) { return heddle::cast<T>(x, rounding); }, a);
}

/// Chooses a whole value, a struct included. Either side may be a host value or a number.
template <detail::Symbolic Condition, class A, class B>
  requires(detail::Compound<detail::ValueType<A>> || detail::Compound<detail::ValueType<B>>)
auto select(const Condition& condition, const A& if_true, const B& if_false) {
  using namespace detail;
  const auto choose = [&]<class V>(std::type_identity<V>) {
    static_assert(ConvertsTo<A, V> && ConvertsTo<B, V>, "heddle: select needs sides of one shape");
    const NodeRef chosen = condition_node(condition);
    const Nodes otherwise = nodes_for<V>(if_false);
    const NodeRef* next = otherwise.data();
    Expr<V> result = if_true;
    visit_leaves(result, [&]<class T>(Expr<T>& leaf) {
      leaf = Expr<T>(Inside{}, make_op(Op::select, type_of<T>, chosen, node_of(leaf), *next++));
    });
    return result;
  };
  if constexpr (Algebraic<A> && Algebraic<B>) {
    using T = Common<ComponentOf<A>, ComponentOf<B>>;
    return choose(std::type_identity<ShapedLikeEither<T, A, B>>{});
  } else {
    return choose(std::type_identity<ValueType<A>>{});
  }
}

}  // namespace heddle
