// Reductions along one axis. `result` has the shape of `values` without that axis, and the
// arithmetic is in its type.
#pragma once

#include <heddle/runtime/algorithms/writable.hpp>

namespace heddle {
namespace detail {

void submit_axis_reduction(ReductionKind kind, const ViewRef& result, const NodeRef& values,
                           int axis, Where where);

}  // namespace detail

template <detail::WritableField F>
void sum_along(F&& result, const detail::AssignedTo<F>& values, int axis) {
  using namespace detail;
  static_assert(!std::same_as<Cell<F>, bool>, "heddle: a sum needs a field of numbers, not bool");
  submit_axis_reduction(ReductionKind::sum, Inside::handle(result), values.value, axis,
                        values.where);
}

template <detail::WritableField F>
void min_along(F&& result, const detail::AssignedTo<F>& values, int axis) {
  using namespace detail;
  submit_axis_reduction(ReductionKind::min, Inside::handle(result), values.value, axis,
                        values.where);
}

template <detail::WritableField F>
void max_along(F&& result, const detail::AssignedTo<F>& values, int axis) {
  using namespace detail;
  submit_axis_reduction(ReductionKind::max, Inside::handle(result), values.value, axis,
                        values.where);
}

}  // namespace heddle
