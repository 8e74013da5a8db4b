#pragma once

#include "elements/substitute.hpp"
#include "runtime/poisson/problem.hpp"

namespace heddle::detail::algorithms::poisson {

/// By the method that suits it. Returns the memory of the count of iterations.
ViewRef solve(const Problem& problem, bool wants_multigrid, const SolveOptions& options);

Substitute substitute_for(const ViewRef& x, const PoissonTerms& terms, const Axes& axes,
                          const SolveOptions& options, Where where);

}  // namespace heddle::detail::algorithms::poisson
