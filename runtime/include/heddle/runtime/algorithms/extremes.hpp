// Where an expression is least or greatest, as an index into what `read()` would return. A NaN
// wins, and of equal values the first. Without cells the index is -1.
#pragma once

#include <heddle/runtime/scalar.hpp>

namespace heddle {
namespace detail {

/// Returns the index's memory.
ViewRef submit_extreme_index(ReductionKind kind, const NodeRef& values, Where where);

}  // namespace detail

template <detail::Symbolic X>
Scalar<std::int64_t> argmin(const X& operand, detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, submit_extreme_index(ReductionKind::min, node_of(operand), where)};
}

template <detail::Symbolic X>
Scalar<std::int64_t> argmax(const X& operand, detail::Where where = detail::Where::current()) {
  using namespace detail;
  return {Inside{}, submit_extreme_index(ReductionKind::max, node_of(operand), where)};
}

}  // namespace heddle
