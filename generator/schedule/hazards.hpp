// Keeps "read before write": decides, for each grid that a stage changes, where the writes go.
//
//   u.1 = u.0[x+1 wrap]    ->    u.1 goes to a second buffer
#pragma once

#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Whether one work-item might read what another overwrites, if `store` were done in place.
bool clashes(const Store& store, Version before, std::span<const Access> reads, const Shape& shape);

/// Whether the store is so small a part of its grid that a copy of the whole would cost more.
bool is_small_part(const Store& store, const Shape& shape);

/// Sets the mode of each output.
void choose_output_modes(Stage& stage, const StepGraph& graph);
void place_outputs(StepSchedule& schedule);

}  // namespace heddle::detail
