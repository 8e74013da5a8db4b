#pragma once

#include "runtime/poisson/problem.hpp"

namespace heddle::detail::algorithms::poisson {

/// Flexible conjugate gradients, with a multigrid cycle as the preconditioner. Returns the count.
ViewRef solve_by_cycles(const Problem& problem, const SolveOptions& options);

}  // namespace heddle::detail::algorithms::poisson
