#pragma once

#include "elements/substitute.hpp"
#include "runtime/solvers/tridiagonal_ghosts.hpp"

namespace heddle::detail::algorithms::tridiagonal {

/// The operands are those of `solve_tridiagonal`.
Substitute substitute_for(const ViewRef& x, const std::array<NodeRef, 4>& operands, int axis,
                          const Ghost& low, const Ghost& high, Where where);

}  // namespace heddle::detail::algorithms::tridiagonal
