// Poisson's equation on a grid of cells, with or without coefficients.
#pragma once

#include <heddle/algebra/stencils.hpp>
#include <heddle/runtime/algorithms/writable.hpp>
#include <heddle/runtime/scalar.hpp>
#include <heddle/solvers/solve_options.hpp>
#include <optional>
#include <vector>

namespace heddle {

/// Those of any solve, and the terms of `divergence(k * gradient(x)) - diagonal * x = b`.
template <class T>
struct PoissonOptions {
  double tolerance = 0;
  std::int64_t max_iterations = 0;
  /// `k` in each cell. A face has the harmonic mean of its two cells.
  std::optional<detail::Assigned<T>> coefficient = {};
  /// For each axis, a factor of `k` on the faces across it. Face `i` lies below cell `i`.
  std::vector<detail::Assigned<T>> faces = {};
  std::optional<detail::Assigned<T>> diagonal = {};
  /// Nothing flows into these cells, and they keep their values.
  std::optional<detail::Assigned<bool>> solid = {};
  /// Use multigrid, even where transforms would be faster.
  bool multigrid = false;
};

namespace detail {

/// Null stands for a term that was not given.
struct PoissonTerms {
  NodeRef b = {}, coefficient = {}, diagonal = {}, solid = {};
  std::vector<NodeRef> faces = {};
  bool wants_multigrid = false;
};

/// Returns the memory of the count of iterations.
ViewRef submit_poisson(const ViewRef& x, const PoissonTerms& terms, const Spacing& spacing,
                       const SolveOptions& options, Where where);

}  // namespace detail

/// Improves `x` until `laplacian(x, spacing) = b`, under `x`'s boundary rules, and gives the
/// iterations. Where that fixes `x` only up to a constant, its mean is 0.
template <detail::WritableField F>
Scalar<std::int64_t> solve_poisson(
    F&& x, const detail::AssignedTo<F>& b, const detail::Spacing& spacing = {},
    const PoissonOptions<detail::Loaded<detail::Cell<F>>>& options = {},
    detail::Where where = detail::Where::current()) {
  using namespace detail;
  static_assert(std::is_floating_point_v<Cell<F>> && rank_of<std::remove_reference_t<F>> <= 3,
                "heddle: solve_poisson needs a field of float or double, with 1 to 3 axes");
  const auto given = [](const auto& term) { return term ? term->value : NodeRef(); };
  PoissonTerms terms{b.value, given(options.coefficient), given(options.diagonal),
                     given(options.solid)};
  for (const auto& face : options.faces) terms.faces.push_back(face.value);
  terms.wants_multigrid = options.multigrid;
  return {Inside{}, submit_poisson(Inside::handle(x), terms, spacing,
                                   {options.tolerance, options.max_iterations}, where)};
}

template <detail::WritableField F, std::same_as<SolveOptions> Shared>
Scalar<std::int64_t> solve_poisson(F&& x, const detail::AssignedTo<F>& b,
                                   const detail::Spacing& spacing, const Shared& options,
                                   detail::Where where = detail::Where::current()) {
  return solve_poisson(x, b, spacing, {options.tolerance, options.max_iterations}, where);
}

}  // namespace heddle
