#pragma once

#include "generator/graph/history.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// A stage that stores `term` of `stage` in a new temporary, and the access that reads it back.
std::pair<Stage, Access> spill(const Stage& stage, TermId term, Type stored, History& history);

/// Moves parts of a stage that reads more than `max_reads` buffers into stages that run before it,
/// and returns those.
std::vector<Stage> spill_to_fit(Stage& stage, int max_reads, History& history);

}  // namespace heddle::detail
