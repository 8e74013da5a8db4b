// Spares a rank's sweeps the halo cells of its windows, which the next exchange replaces.
#pragma once

#include "generator/context.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Sets `Stage::wanted`, while each store is still at the cell that it computes.
void mark_wanted_cells(StepSchedule& schedule, const WantedCells& wanted);

}  // namespace heddle::detail
