// Gathers consecutive nodes over one shape into stages.
//
//   v.2 = over 8, reads u.1[x]             stage over 8
//   u.3 = over 8, reads v.2[x]       ->      v.2 = t1 = 2 * u.1[x]
//                                            u.3 = t1 + 1
#pragma once

#include "generator/context.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// A run of nodes is one stage, unless a single node needs temporaries; it is none if they leave
/// nothing to be seen.
StepSchedule fuse(StepGraph graph, const Context& context);

}  // namespace heddle::detail
