// Makes a stage over blocked fields sweep their memory, so that a neighbour along x is a fixed
// number of slots away. Any other stage finds each cell's slot by arithmetic, and needs no ring.
//
//   over 64: v.2[x] = u.1[x+1 wrap]    ->    over its slots: v.2[x] = u.1[x+lanes], after a refresh
#pragma once

#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Rewrites each stage whose fields share their blocks and whose shifts stay within the ring.
void sweep_blocks(StepSchedule& schedule);

}  // namespace heddle::detail
