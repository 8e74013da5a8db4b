// Makes a stage over blocked fields sweep their memory, so that a neighbour along x is a fixed
// number of slots away. Any other stage finds each cell's slot by arithmetic, and needs no ring.
#pragma once

#include "generator/graph/history.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Rewrites the stage if its fields share their blocks and its shifts stay within the ring.
/// Returns the reads, as they were, whose rings must then be fresh.
std::vector<Access> sweep_blocks(Stage& stage, History& history);

}  // namespace heddle::detail
