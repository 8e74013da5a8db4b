// Fits the rates of a GPU's tiles to timings on an NVIDIA H200.
#pragma once

#include <vector>

#include "timings.hpp"

namespace bench::fit {

/// Prints the rates as `generator/schedule/fitted_rates.def` has them, and to standard error how
/// well they choose. It starts from the present ones.
void fit(const std::vector<Timing>& timings);

}  // namespace bench::fit
