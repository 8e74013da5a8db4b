// Central differences of order 2, 4, 6 or 8, which reach `order / 2` cells along each axis.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/algebra/linear.hpp>

namespace heddle {
namespace detail {

/// The distance between cells, written as `h`, or as `{hx, hy}` with one for each axis. As `{}` it
/// is that of the field's Domain, or else 1.
struct Spacing {
  Spacing() = default;
  template <HostNumber... Step>
    requires(sizeof...(Step) >= 1)
  Spacing(Step... each) : steps{static_cast<double>(each)...} {}

  std::vector<double> steps;
};

struct Differences {
  const Spacing& spacing;
  int order;
  Where where;
};

Nodes derivatives(const Nodes& values, int axis, const Differences& rule);
/// For each value, its derivative along each of `axes`.
Nodes gradients(const Nodes& values, int axes, const Differences& rule);
/// One for each run of `axes` values.
Nodes divergences(const Nodes& values, int axes, const Differences& rule);
Nodes curl_of(const Nodes& vector, const Differences& rule);
Nodes laplacians(const Nodes& values, const Differences& rule);

template <class X>
concept Differentiable = Algebraic<X> && OnDevice<X>;

template <class X>
inline constexpr int axes_of = 0;
template <class T, int N>
inline constexpr int axes_of<Field<T, N>> = N;

}  // namespace detail

template <detail::Differentiable X>
auto derivative(const X& u, int axis, const detail::Spacing& spacing = {}, int order = 2,
                detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return expr_of<ShapedLike<X, T>>(derivatives(nodes_as<T>(u), axis, {spacing, order, where}));
}

/// A vector; or, of a vector, the matrix whose row `k` is the gradient of component `k`.
/// The type of an expression does not say how many axes it has, so write `gradient<2>(a * b)`.
template <int Axes = 0, detail::Differentiable X>
auto gradient(const X& u, const detail::Spacing& spacing = {}, int order = 2,
              detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  constexpr int axes = Axes != 0 ? Axes : axes_of<X>;
  static_assert(axes >= 1, "heddle: for an expression, give the number of axes: gradient<2>(e)");
  static_assert(Operand<X> || VectorLike<X>, "heddle: gradient needs a number or a vector");
  using V = std::conditional_t<Operand<X>, Vec<T, axes>, Mat<T, AlgebraOf<X>::size, axes>>;
  return expr_of<V>(gradients(nodes_as<T>(u), axes, {spacing, order, where}));
}

/// Of a vector with a component for each axis; or, of a matrix, that of each row.
template <detail::Differentiable X>
auto divergence(const X& u, const detail::Spacing& spacing = {}, int order = 2,
                detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  static_assert(VectorLike<X> || MatrixLike<X>, "heddle: divergence needs a vector or a matrix");
  constexpr int axes = VectorLike<X> ? AlgebraOf<X>::size : AlgebraOf<X>::columns;
  using V = std::conditional_t<VectorLike<X>, T, Vec<T, AlgebraOf<X>::rows>>;
  return expr_of<V>(divergences(nodes_as<T>(u), axes, {spacing, order, where}));
}

/// A vector in three dimensions, and its one component in two.
template <detail::Differentiable X>
auto curl(const X& u, const detail::Spacing& spacing = {}, int order = 2,
          detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  constexpr int size = AlgebraOf<X>::size;
  static_assert(VectorLike<X> && (size == 2 || size == 3),
                "heddle: curl needs a vector of 2 or 3 components");
  using V = std::conditional_t<size == 2, T, Vec<T, 3>>;
  return expr_of<V>(curl_of(nodes_as<T>(u), {spacing, order, where}));
}

/// Of each component.
template <detail::Differentiable X>
auto laplacian(const X& u, const detail::Spacing& spacing = {}, int order = 2,
               detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return expr_of<ShapedLike<X, T>>(laplacians(nodes_as<T>(u), {spacing, order, where}));
}

}  // namespace heddle
