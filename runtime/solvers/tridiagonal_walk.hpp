// The Thomas algorithm, for a CPU: it divides half as often as chunks do, and its loops vectorise.
#pragma once

#include "runtime/solvers/tridiagonal_lines.hpp"

namespace heddle::detail::algorithms::tridiagonal {

/// Whether the lines are not cyclic, and there are enough of them for the device's cores.
bool suits_walking(const Lines& lines);
void walk_lines(const Lines& lines);

}  // namespace heddle::detail::algorithms::tridiagonal
