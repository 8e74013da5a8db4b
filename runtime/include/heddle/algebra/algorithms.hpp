// The algorithms that take vectors, matrices and structs. Each goes number by number.
#pragma once

#include <heddle/algebra/compound_field.hpp>
#include <heddle/algebra/compound_scalar.hpp>
#include <heddle/elements/atomics.hpp>
#include <heddle/runtime/algorithms/sort.hpp>
#include <heddle/runtime/reductions.hpp>

namespace heddle {
namespace detail {

template <class V>
struct CompoundSum : std::type_identity<V> {};
template <Algebraic V>
struct CompoundSum<V> : std::type_identity<ShapedLike<V, SumOf<typename Algebra<V>::Component>>> {};

/// In one sweep. Returns a new Scalar's memory for each number of `total`.
std::vector<ViewRef> submit_sums(const Nodes& values, const HostLayout& total, Where where);

}  // namespace detail

template <detail::DeviceCompound X>
auto sum(const X& operand, detail::Where where = detail::Where::current()) {
  using V = typename detail::CompoundSum<detail::ValueType<X>>::type;
  return Scalar<V>(detail::Inside{}, detail::submit_sums(detail::nodes_for<V>(operand),
                                                         detail::host_layout<V>(), where));
}

/// Each number is added atomically, and not the value as a whole.
template <detail::Compound V>
Expr<V> atomic_add(Element<V>&& target,
                   const std::type_identity_t<detail::AssignedParts<V>>& value) {
  detail::Nodes old;
  detail::visit_leaves(target, [&]<class T>(const Element<T>& leaf) {
    const Expr<T> amount(detail::Inside{}, value.nodes[old.size()]);
    old.push_back(
        detail::node_of(detail::atomic<T>(detail::AtomicKind::add, leaf, {amount, value.where})));
  });
  return detail::expr_of<V>(old);
}

/// The keys may be a part of the values.
template <detail::WritableArray Keys, detail::DeviceCompound Values>
  requires(detail::rank_of<std::remove_reference_t<Values>> == 1)
void sort_by_key(Keys&& keys, Values&& values, detail::Where where = detail::Where::current()) {
  std::vector<detail::ViewRef> arrays = detail::leaves_of(values);
  arrays.insert(arrays.begin(), detail::Inside::handle(keys));
  detail::submit_sort(arrays, where);
}

}  // namespace heddle
