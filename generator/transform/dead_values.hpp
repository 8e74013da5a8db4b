// Drops the nodes whose values nothing reads or sees.
//
//   v.2 = over 8, reads u.1[x]
//   v.3 = over 8, reads u.1[x+1 wrap]    ->    v.3 = over 8, reads u.1[x+1 wrap]
#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

StepGraph without_dead_values(const StepGraph& graph);

}  // namespace heddle::detail
