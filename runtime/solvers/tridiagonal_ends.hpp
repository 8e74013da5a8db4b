// Brings the ghost cells into the systems of the lines.
#pragma once

#include "runtime/solvers/tridiagonal_ghosts.hpp"
#include "runtime/solvers/tridiagonal_lines.hpp"

namespace heddle::detail::algorithms::tridiagonal {

/// Solves lines whose outermost coefficients multiply these cells.
void solve_between(Lines lines, const Ghost& low, const Ghost& high);

}  // namespace heddle::detail::algorithms::tridiagonal
