// The eigenvectors of the second difference along one axis, found on the host.
#pragma once

#include "runtime/poisson/axes.hpp"

namespace heddle::detail::algorithms::poisson {

struct Modes {
  /// Of minus the second difference, with a mean spacing of 1.
  std::vector<double> eigenvalues;
  /// Square matrices from cells to modes and back. The result's index counts fastest.
  std::vector<double> analysis, synthesis;
};

/// The axis is not both periodic and stretched. The time grows with the cube of its cells, so
/// recent results are kept.
std::shared_ptr<const Modes> modes_of(const Axis& axis);

}  // namespace heddle::detail::algorithms::poisson
