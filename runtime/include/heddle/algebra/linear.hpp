// Linear algebra on short vectors and small matrices of expressions.
#pragma once

#include <heddle/algebra/arithmetic.hpp>
#include <heddle/elements/maths.hpp>

namespace heddle {
namespace detail {

template <class X>
concept DeviceMatrix = MatrixLike<X> && DeviceCompound<X>;

template <class X>
constexpr int square_size() {
  static_assert(AlgebraOf<X>::rows == AlgebraOf<X>::columns, "heddle: this needs a square matrix");
  return AlgebraOf<X>::rows;
}

/// The sum of every `step`th leaf.
Nodes strided_sum(const Nodes& nodes, int step);
Nodes cross_product(const Nodes& a, const Nodes& b);
Nodes transposed(const Nodes& matrix, int rows);
Nodes determinant_of(const Nodes& matrix, int size);
/// `right` has `size` rows and any number of columns.
Nodes solution_of(const Nodes& matrix, const Nodes& right, int size);
Nodes inverse_of(const Nodes& matrix, int size);

/// Up to this size a determinant needs no division.
inline constexpr int max_expanded_determinant = 4;

}  // namespace detail

/// The sum of the products of matching components. If one side is a table of host integers, its
/// zero terms are left out, and 1 and -1 multiply nothing.
template <class A, class B>
  requires detail::CompoundOperands<A, B>
auto dot(const A& a, const B& b) {
  using namespace detail;
  using T = ComponentType<A, B>;
  static_assert(SameShape<A, B>, "heddle: dot needs operands of one shape");
  return expr_of<T>(matrix_product(factor_of<T>(a), factor_of<T>(b), AlgebraOf<A>::size));
}

template <class A>
  requires detail::CompoundOperands<A>
auto sum_components(const A& a) {
  using T = detail::ComponentType<A>;
  return detail::expr_of<T>(detail::strided_sum(detail::nodes_as<T>(a), 1));
}

/// A vector in three dimensions, and its one component in two.
template <detail::VectorLike A, detail::VectorLike B>
  requires detail::CompoundOperands<A, B>
auto cross(const A& a, const B& b) {
  using namespace detail;
  using T = ComponentType<A, B>;
  constexpr int size = AlgebraOf<A>::size;
  static_assert(SameShape<A, B> && (size == 2 || size == 3),
                "heddle: cross needs two vectors of 2 components, or two of 3");
  using V = std::conditional_t<size == 2, T, Vec<T, 3>>;
  return expr_of<V>(cross_product(nodes_as<T>(a), nodes_as<T>(b)));
}

/// The matrix of all `a[row] * b[column]`.
template <detail::VectorLike A, detail::VectorLike B>
  requires detail::CompoundOperands<A, B>
auto outer(const A& a, const B& b) {
  using namespace detail;
  using T = ComponentType<A, B>;
  using V = Mat<T, AlgebraOf<A>::size, AlgebraOf<B>::size>;
  return expr_of<V>(matrix_product(factor_of<T>(a), factor_of<T>(b), 1));
}

/// `sqrt(dot(a, a))`.
template <class A>
  requires detail::CompoundOperands<A>
auto norm(const A& a) {
  static_assert(!detail::SameShape<A, Complex<int>>,
                "heddle: for a complex number write abs(z), or dot(z, z) for its square");
  const Expr<detail::ValueType<A>> value = a;
  return heddle::sqrt(heddle::dot(value, value));
}

template <class A>
  requires detail::CompoundOperands<A>
auto normalize(const A& a) {
  const Expr<detail::ValueType<A>> value = a;
  return value / heddle::sqrt(heddle::dot(value, value));
}

template <detail::DeviceMatrix A>
auto transpose(const A& a) {
  using Facts = detail::AlgebraOf<A>;
  using T = typename Facts::Component;
  return detail::expr_of<Mat<T, Facts::columns, Facts::rows>>(
      detail::transposed(detail::nodes_as<T>(a), Facts::rows));
}

template <detail::DeviceMatrix A>
auto trace(const A& a) {
  using namespace detail;
  using T = ComponentType<A>;
  return expr_of<T>(strided_sum(nodes_as<T>(a), square_size<A>() + 1));
}

template <detail::DeviceMatrix A>
auto determinant(const A& a) {
  using namespace detail;
  using T = ComponentType<A>;
  static_assert(Floating<T> || square_size<A>() <= max_expanded_determinant,
                "heddle: beyond 4 x 4, determinant needs float or double: use cast<T>()");
  return expr_of<T>(determinant_of(nodes_as<T>(a), square_size<A>()));
}

/// The vector or matrix `x` with `a * x == b`, by elimination with partial pivoting.
template <detail::MatrixLike A, class B>
  requires detail::CompoundOperands<A, B>
auto solve(const A& a, const B& b) {
  using namespace detail;
  using T = RealComponent<A, B>;
  static_assert((VectorLike<B> || MatrixLike<B>)&&AlgebraOf<B>::rows == square_size<A>(),
                "heddle: solve needs a right side with as many rows as the matrix");
  return expr_of<ShapedLike<B, T>>(solution_of(nodes_as<T>(a), nodes_as<T>(b), square_size<A>()));
}

template <detail::DeviceMatrix A>
auto inverse(const A& a) {
  using namespace detail;
  using T = RealComponent<A>;
  return expr_of<ShapedLike<A, T>>(inverse_of(nodes_as<T>(a), square_size<A>()));
}

}  // namespace heddle
