// What an expression is beyond a face.
#pragma once

#include <heddle/algebra/compound_field.hpp>

namespace heddle {
namespace detail {

/// Reads of new fields like `models`, which have been assigned the values.
Nodes staged(const Nodes& values, std::span<const ViewRef> models, Where where);
Nodes extended_nodes(Nodes values);

}  // namespace detail

/// The values of `e`, with the boundary rules of `u`: what a field like `u` would give after
/// `field = e`.
template <detail::Storable T, int N>
Expr<detail::Loaded<T>> stage(const detail::Assigned<detail::Loaded<T>>& e, const Field<T, N>& u) {
  using namespace detail;
  return {Inside{}, staged({e.value}, {&Inside::handle(u), 1}, e.where).front()};
}
template <detail::Compound V, int N>
Expr<detail::ValueType<V>> stage(const detail::AssignedParts<detail::ValueType<V>>& e,
                                 const Field<V, N>& u) {
  using namespace detail;
  return expr_of<ValueType<V>>(staged(e.nodes, Inside::handle(u).leaves(), e.where));
}

/// `e`, whose value beyond a face is its formula on the ghost cells. That is how any expression
/// shifts, and this says that it is meant.
template <detail::Symbolic X>
Expr<detail::ValueOf<X>> extended(const X& e) {
  return {detail::Inside{}, detail::extended_nodes({detail::node_of(e)}).front()};
}
template <detail::DeviceCompound X>
Expr<detail::ValueType<X>> extended(const X& e) {
  using namespace detail;
  return expr_of<ValueType<X>>(extended_nodes(nodes_for<ValueType<X>>(e)));
}

}  // namespace heddle
