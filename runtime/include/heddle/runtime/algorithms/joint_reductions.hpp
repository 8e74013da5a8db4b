// Several reductions in one sweep: `auto [mass, peak] = reduce(sum_of(rho), max_of(abs(u)));`
#pragma once

#include <heddle/runtime/reductions.hpp>
#include <tuple>

namespace heddle {
namespace detail {

template <class T>
struct [[nodiscard]] ReducingTo : Reducing {
  ReducingTo(ReductionKind how, const Expr<T>& values, Where at)
      : Reducing{how, node_of(values), at} {}
};

}  // namespace detail

template <detail::Symbolic X>
detail::ReducingTo<detail::SumOf<detail::ValueOf<X>>> sum_of(
    const X& operand, detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::sum, operand, where};
}
template <detail::Symbolic X>
detail::ReducingTo<detail::ValueOf<X>> product_of(const X& operand,
                                                  detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::product, operand, where};
}
template <detail::Symbolic X>
detail::ReducingTo<detail::ValueOf<X>> min_of(const X& operand,
                                              detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::min, operand, where};
}
template <detail::Symbolic X>
detail::ReducingTo<detail::ValueOf<X>> max_of(const X& operand,
                                              detail::Where where = detail::Where::current()) {
  return {detail::ReductionKind::max, operand, where};
}

/// Reductions over one shape read their fields once between them.
template <class First, class... Rest>
std::tuple<Scalar<First>, Scalar<Rest>...> reduce(const detail::ReducingTo<First>& first,
                                                  const detail::ReducingTo<Rest>&... rest) {
  const std::array<detail::Reducing, 1 + sizeof...(Rest)> all{first, rest...};
  const std::vector<detail::ViewRef> results = detail::submit_reductions(all);
  std::size_t next = 0;
  const auto take = [&] { return results[next++]; };
  return {Scalar<First>(detail::Inside{}, take()), Scalar<Rest>(detail::Inside{}, take())...};
}

}  // namespace heddle
