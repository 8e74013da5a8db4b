// Iterative solves with an operator that is a lambda.
#pragma once

#include <heddle/solvers/solve_options.hpp>
#include <heddle/solvers/unknowns.hpp>

namespace heddle {
namespace detail {

/// From one value for each number of a cell to as many.
using LinearMap = Callback<Nodes(const Nodes&)>;

struct LinearSystem {
  std::vector<ViewRef> unknowns;  // a view for each number of a cell
  LinearMap apply;
  Nodes right_side;
  std::optional<LinearMap> precondition;
  SolveOptions options;
  Where where;
};
/// Returns the memory of a Scalar with the count of iterations.
ViewRef submit_linear_solve(const LinearSystem& system);

template <class F>
concept SolvableField = Unknown<std::remove_reference_t<F>> && requires(F x) { x.shape(); } &&
                        !std::is_const_v<std::remove_reference_t<F>>;

template <class V, class X>
Nodes leaves_as(const X& value) {
  if constexpr (Compound<V> && ConvertsTo<X, V>) {
    return nodes_for<V>(value);
  } else if constexpr (!Compound<V> && Operand<X>) {
    return {node_as<V>(value)};
  } else {
    static_assert(std::is_void_v<X>,
                  "heddle: in solve_linear, b and what the lambdas return have the type of x");
    return {};
  }
}

template <class V, class Function>
auto on_leaves(Function& function) {
  static_assert(std::invocable<Function&, const Expr<V>&>,
                "heddle: a lambda of solve_linear takes one Expr of x's type");
  return [&function](const Nodes& values) {
    const Expr<V> argument = expr_of<V>(values);
    return leaves_as<V>(function(argument));
  };
}

template <class F, class Apply, class B>
Scalar<std::int64_t> solve_with(F& x, Apply& apply, const B& b, const SolveOptions& options,
                                std::optional<LinearMap> precondition, Where where) {
  using V = UnknownValue<F>;
  const auto untyped = on_leaves<V>(apply);
  LinearSystem system{{}, untyped, leaves_as<V>(b), precondition, options, where};
  append_views(system.unknowns, x);
  return {Inside{}, submit_linear_solve(system)};
}

}  // namespace detail

/// Sets `x` so that `apply(x) = b`, starting from its values, and gives the iterations. `apply` is
/// linear, and takes an expression with `x`'s boundary rules. A failure throws at the next wait.
template <detail::SolvableField F, class Apply, class B>
Scalar<std::int64_t> solve_linear(F&& x, Apply&& apply, const B& b,
                                  const SolveOptions& options = {},
                                  detail::Where where = detail::Where::current()) {
  return detail::solve_with(x, apply, b, options, std::nullopt, where);
}

/// The same, where `precondition(r)` is near the `z` for which `apply(z) = r`.
template <detail::SolvableField F, class Apply, class B, class Precondition>
Scalar<std::int64_t> solve_linear(F&& x, Apply&& apply, const B& b, const SolveOptions& options,
                                  Precondition&& precondition,
                                  detail::Where where = detail::Where::current()) {
  using namespace detail;
  const auto untyped = on_leaves<UnknownValue<std::remove_reference_t<F>>>(precondition);
  return solve_with(x, apply, b, options, LinearMap(untyped), where);
}

}  // namespace heddle
