// What the items of a `for_each_group` do together. Each function holds barriers, so every item of
// the group must reach it. Items count with x fastest.
#pragma once

#include <heddle/elements/kernel_arrays.hpp>
#include <heddle/runtime/algorithms/prefix_sum.hpp>
#include <heddle/runtime/reductions.hpp>

namespace heddle {
namespace detail {

enum class Towards : std::uint8_t { tile, field };

NodeRef record_group_reduction(ReductionKind kind, const NodeRef& value, Where where);
NodeRef record_group_prefix_sum(Prefix prefix, const NodeRef& value, Where where);
void record_group_copy(Towards towards, const ScratchRef& tile, const ViewRef& field,
                       std::span<const NodeRef> corner, Integers extents, Where where);

/// One subscript for each axis, written as `{x, y}`.
template <int N>
struct Corner : std::array<NodeRef, N> {
  template <Operand... X>
    requires(sizeof...(X) == N)
  Corner(const X&... subscripts) : std::array<NodeRef, N>{index_node(subscripts)...} {}
};

template <class X>
NodeRef summand(const X& operand) {
  return node_as<SumOf<ValueOf<X>>>(operand);
}

}  // namespace detail

/// Fills the start of `tile` with the box of `field` that has this corner and these extents,
/// densely with x fastest. Cells outside the field give zero.
template <class T, int N>
void group_load(LocalArray<T>& tile, const Field<T, N>& field,
                const std::type_identity_t<detail::Corner<N>>& corner,
                const std::type_identity_t<detail::PerAxis<N>>& extents,
                detail::Where where = detail::Where::current()) {
  using namespace detail;
  record_group_copy(Towards::tile, Inside::handle(tile), Inside::handle(field), corner, extents,
                    where);
}
template <class T>
void group_load(LocalArray<T>& tile, const Array<T>& array, const detail::Corner<1>& first,
                detail::Where where = detail::Where::current()) {
  group_load(tile, array, first, tile.size(), where);
}

/// The reverse of `group_load`. Cells outside the field are left out.
template <detail::WritableField F, int N = detail::rank_of<std::remove_reference_t<F>>>
void group_store(const LocalArray<detail::Cell<F>>& tile, F&& field,
                 const std::type_identity_t<detail::Corner<N>>& corner,
                 const std::type_identity_t<detail::PerAxis<N>>& extents,
                 detail::Where where = detail::Where::current()) {
  using namespace detail;
  record_group_copy(Towards::field, Inside::handle(tile), Inside::handle(field), corner, extents,
                    where);
}
template <detail::WritableArray F>
void group_store(const LocalArray<detail::Cell<F>>& tile, F&& array, const detail::Corner<1>& first,
                 detail::Where where = detail::Where::current()) {
  group_store(tile, array, first, tile.size(), where);
}

/// These three give every item the same value, so a barrier may stand under a test of it.
template <detail::Symbolic X>
Expr<detail::SumOf<detail::ValueOf<X>>> group_sum(const X& value,
                                                  detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, record_group_reduction(ReductionKind::sum, summand(value), where)};
}
template <detail::Symbolic X>
Expr<detail::ValueOf<X>> group_min(const X& value, detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, record_group_reduction(ReductionKind::min, node_of(value), where)};
}
template <detail::Symbolic X>
Expr<detail::ValueOf<X>> group_max(const X& value, detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, record_group_reduction(ReductionKind::max, node_of(value), where)};
}

/// The sum over this item and those before it.
template <detail::Symbolic X>
Expr<detail::SumOf<detail::ValueOf<X>>> group_inclusive_sum(
    const X& value, detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, record_group_prefix_sum(Prefix::inclusive, summand(value), where)};
}
/// The sum over the items before this one.
template <detail::Symbolic X>
Expr<detail::SumOf<detail::ValueOf<X>>> group_exclusive_sum(
    const X& value, detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, record_group_prefix_sum(Prefix::exclusive, summand(value), where)};
}

}  // namespace heddle
