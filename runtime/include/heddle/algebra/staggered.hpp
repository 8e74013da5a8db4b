// Between the places of a Domain. An order is even, up to 16, and is the count of cells read.
#pragma once

#include <heddle/algebra/stencils.hpp>

namespace heddle {
namespace detail {

Nodes differences_along(const Nodes& values, int axis, int order, Where where);
Nodes averages_along(const Nodes& values, int axis, int order, Where where);
Nodes averages_at(Nodes values, const Staggering& place, int order, Where where);
NodeRef positions_of(const Nodes& values, int axis, Where where);
NodeRef widths_of(const Nodes& values, int axis, Where where);

}  // namespace detail

/// The derivative along `axis`, half a cell away: on the faces from the centres, and the reverse.
template <detail::Differentiable X>
auto difference(const X& u, int axis, int order = 2,
                detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return expr_of<ShapedLike<X, T>>(differences_along(nodes_as<T>(u), axis, order, where));
}

/// The value there.
template <detail::Differentiable X>
auto average(const X& u, int axis, int order = 2, detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return expr_of<ShapedLike<X, T>>(averages_along(nodes_as<T>(u), axis, order, where));
}
/// The value at another place, by an average along each axis on which the two differ.
template <detail::Differentiable X, int N>
auto average(const X& u, const Location<N>& place, int order = 2,
             detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return expr_of<ShapedLike<X, T>>(
      averages_at(nodes_as<T>(u), Inside::handle(place), order, where));
}

/// The coordinate in space of each cell of `u`.
template <detail::Differentiable X>
auto position(const X& u, int axis, detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return Expr<T>(Inside{}, positions_of(nodes_as<T>(u), axis, where));
}

/// The length of the axis that each cell of `u` stands for. On a wall that is half a cell.
template <detail::Differentiable X>
auto cell_width(const X& u, int axis, detail::Where where = detail::Where::current()) {
  using namespace detail;
  using T = RealComponent<X>;
  return Expr<T>(Inside{}, widths_of(nodes_as<T>(u), axis, where));
}

}  // namespace heddle
