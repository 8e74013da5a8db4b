// A transform's result is a linear map of its sources. So is a solve's change, of its residual:
//
//   solve A x = b    ->    x = as given;  r = b - A x;  x = as given, with the change A⁻¹ dr
//
// Where A is the user's, the statements of `b - A x` stand between two substitutes, and the
// derivative takes A from those.
#pragma once

#include "generator/adjoint/model.hpp"

namespace heddle::detail::autodiff {

/// Records the model of the statements that the first one's substitute stands for, and gives a role
/// for each statement of it.
std::vector<Role> record_substitute(const Statement& first, std::span<const Statement> originals);

}  // namespace heddle::detail::autodiff
