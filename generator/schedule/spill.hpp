// Stores a part of a stage's formula in a temporary, by a stage that runs before it.
#pragma once

#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Adds the stage that stores `term` to `before`, and returns the access that reads it back.
Access spill(const Stage& stage, TermId term, Type stored, StepGraph& graph,
             std::vector<Stage>& before);

/// Spills until no value of the stage reads more than `max_reads` buffers.
void spill_to_fit(Stage& stage, int max_reads, StepGraph& graph, std::vector<Stage>& before);

}  // namespace heddle::detail
