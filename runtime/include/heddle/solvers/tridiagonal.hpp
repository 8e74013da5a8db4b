// Direct solves of the tridiagonal systems along one axis of a field.
#pragma once

#include <heddle/runtime/algorithms/writable.hpp>

namespace heddle {
namespace detail {

/// `operands` are the lower, main and upper diagonals, and the right side.
void submit_tridiagonal(const ViewRef& x, const std::array<NodeRef, 4>& operands, int axis,
                        Where where);

}  // namespace detail

/// Sets `x` so that `lower * x(-1) + diagonal * x + upper * x(1) = b`, with the shifts along
/// `axis`. A coefficient that reaches beyond a face with no rule is ignored. There is no pivoting.
template <detail::WritableField F>
void solve_tridiagonal(F&& x, const detail::AssignedTo<F>& lower,
                       const detail::AssignedTo<F>& diagonal, const detail::AssignedTo<F>& upper,
                       const detail::AssignedTo<F>& b, int axis,
                       detail::Where where = detail::Where::current()) {
  using namespace detail;
  static_assert(std::is_floating_point_v<Loaded<Cell<F>>>,
                "heddle: solve_tridiagonal needs a field of float, double or half");
  submit_tridiagonal(Inside::handle(x), {lower.value, diagonal.value, upper.value, b.value}, axis,
                     where);
}

}  // namespace heddle
