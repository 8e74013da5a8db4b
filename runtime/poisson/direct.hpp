#pragma once

#include "runtime/poisson/inverse.hpp"
#include "runtime/poisson/problem.hpp"

namespace heddle::detail::algorithms::poisson {

/// Returns the count of iterations. More than one are needed only for a tolerance close to
/// rounding.
ViewRef solve_directly(const Problem& problem, const Inverse& direct, const SolveOptions& options);

}  // namespace heddle::detail::algorithms::poisson
