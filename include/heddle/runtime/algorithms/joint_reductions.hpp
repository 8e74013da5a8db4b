// Several reductions in one sweep: `auto [mass, peak] = reduce(sum_of(rho), max_of(abs(u)));`
#pragma once

#include <heddle/runtime/reductions.hpp>
#include <tuple>

namespace heddle {
namespace detail {

/// A reduction that has not been submitted.
template <class T>
struct [[nodiscard]] Reducing {
  ReductionKind kind;
  Expr<T> operand;
  Where where;

  Assignment to_new_scalar() const {
    const NodeRef value = node_of(operand);
    return {make_scalar(device_of(value, where), type_of<T>), value, kind};
  }
};

}  // namespace detail

template <detail::Symbolic X>
detail::Reducing<detail::SumOf<detail::ValueOf<X>>> sum_of(
    const X& operand, detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::sum, operand, where};
}
template <detail::Symbolic X>
detail::Reducing<detail::ValueOf<X>> product_of(const X& operand,
                                                detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::product, operand, where};
}
template <detail::Symbolic X>
detail::Reducing<detail::ValueOf<X>> min_of(const X& operand,
                                            detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::min, operand, where};
}
template <detail::Symbolic X>
detail::Reducing<detail::ValueOf<X>> max_of(const X& operand,
                                            detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::max, operand, where};
}

/// Reductions over one shape read their fields once between them.
template <class First, class... Rest>
std::tuple<Scalar<First>, Scalar<Rest>...> reduce(const detail::Reducing<First>& first,
                                                  const detail::Reducing<Rest>&... rest) {
  const std::array assignments{first.to_new_scalar(), rest.to_new_scalar()...};
  detail::assign(assignments, first.where);
  std::size_t next = 0;
  const auto take = [&] { return assignments[next++].target; };
  return {Scalar<First>(detail::Inside{}, take()), Scalar<Rest>(detail::Inside{}, take())...};
}

}  // namespace heddle
