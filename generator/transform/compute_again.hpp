// Puts the formula of a shared value in place of its reads, where that costs less than storing it.
//
//   s.2[x] = u.1[x] * u.1[x]
//   u.3[x] = s.2[x+1] - s.2[x]    ->    u.3[x] = u.1[x+1] * u.1[x+1] - u.1[x] * u.1[x]
#pragma once

#include "generator/graph/step_graph.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

using Producers = std::unordered_map<Version, const GraphNode*>;

/// Only nodes over cells may read them. Versions keep their numbers.
StepGraph with_values_computed_again(StepGraph graph, const Producers& cheap);
StepGraph with_cheap_values_computed_again(StepGraph graph, const Target& target);

}  // namespace heddle::detail
