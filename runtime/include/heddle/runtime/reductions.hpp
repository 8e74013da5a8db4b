// Reductions of an expression over its whole shape. Each gives a Scalar, which stays on the device.
#pragma once

#include <heddle/elements/casts.hpp>
#include <heddle/elements/operators.hpp>
#include <heddle/runtime/scalar.hpp>
#include <vector>

namespace heddle {
namespace detail {

/// Sums of bool and of 8- and 16-bit integers are 64 bits wide.
template <class T>
using SumOf = std::conditional_t<
    (sizeof(T) >= 4), T,
    std::conditional_t<Integer<T> && std::is_unsigned_v<T>, std::uint64_t, std::int64_t>>;

/// A reduction that has not been submitted.
struct Reducing {
  ReductionKind kind;
  NodeRef operand;
  Where where;
};
/// In one sweep where they have one shape. Returns a new Scalar's memory for each.
std::vector<ViewRef> submit_reductions(std::span<const Reducing> reductions);

template <class T>
Scalar<T> reduce(ReductionKind kind, const Expr<T>& operand, Where where) {
  const Reducing reduction{kind, node_of(operand), where};
  return {Inside{}, submit_reductions({&reduction, 1}).front()};
}

}  // namespace detail

template <detail::Symbolic X>
auto sum(const X& operand, detail::Where where = detail::Where::current()) {
  using T = detail::SumOf<detail::ValueOf<X>>;
  return detail::reduce<T>(detail::ReductionKind::sum, operand, where);
}

template <detail::Symbolic X>
auto product(const X& operand, detail::Where where = detail::Where::current()) {
  return detail::reduce<detail::ValueOf<X>>(detail::ReductionKind::product, operand, where);
}

template <detail::Symbolic X>
auto min(const X& operand, detail::Where where = detail::Where::current()) {
  return detail::reduce<detail::ValueOf<X>>(detail::ReductionKind::min, operand, where);
}

template <detail::Symbolic X>
auto max(const X& operand, detail::Where where = detail::Where::current()) {
  return detail::reduce<detail::ValueOf<X>>(detail::ReductionKind::max, operand, where);
}

inline Scalar<bool> any(const Expr<bool>& condition,
                        detail::Where where = detail::Where::current()) {
  return heddle::max(condition, where);
}

inline Scalar<bool> all(const Expr<bool>& condition,
                        detail::Where where = detail::Where::current()) {
  return heddle::min(condition, where);
}

inline Scalar<std::int64_t> count(const Expr<bool>& condition,
                                  detail::Where where = detail::Where::current()) {
  return heddle::sum(condition, where);
}

}  // namespace heddle
