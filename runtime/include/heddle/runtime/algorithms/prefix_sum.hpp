// Running sums over a whole array, and compaction.
#pragma once

#include <heddle/elements/operators.hpp>
#include <heddle/runtime/algorithms/writable.hpp>
#include <heddle/runtime/scalar.hpp>

namespace heddle {
namespace detail {

enum class Prefix : std::uint8_t { inclusive, exclusive };

void submit_prefix_sum(Prefix prefix, const ViewRef& result, const NodeRef& values, Where where);
/// Returns the count's memory.
ViewRef submit_compaction(const ViewRef& result, const NodeRef& values, const NodeRef& keep,
                          Where where);

template <class F>
concept SumArray = WritableArray<F> && !std::same_as<Cell<F>, bool>;

}  // namespace detail

/// `result[i] = values[0] + ... + values[i]`, in `result`'s type. `values` may read `result`.
template <detail::SumArray F>
void inclusive_sum(F&& result, const detail::AssignedTo<F>& values) {
  using namespace detail;
  submit_prefix_sum(Prefix::inclusive, Inside::handle(result), values.value, values.where);
}

/// `result[i] = values[0] + ... + values[i - 1]`, which is 0 for the first.
template <detail::SumArray F>
void exclusive_sum(F&& result, const detail::AssignedTo<F>& values) {
  using namespace detail;
  submit_prefix_sum(Prefix::exclusive, Inside::handle(result), values.value, values.where);
}

/// Packs the `values` where `keep` holds into the start of `result`, in order with x fastest, and
/// gives their number. If that exceeds `result`'s size, the first are stored and the next wait
/// throws.
template <detail::WritableArray F>
Scalar<std::int64_t> compact(F&& result, const detail::AssignedTo<F>& values,
                             const Expr<bool>& keep) {
  using namespace detail;
  return {Inside{},
          submit_compaction(Inside::handle(result), values.value, node_of(keep), values.where)};
}

}  // namespace heddle
