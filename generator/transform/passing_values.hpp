// A field that each step overwrites before it reads, such as a Runge-Kutta stage, can be seen only
// after the last step of a run. In the steps before, it is as good as private.
#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// The graph of a step that another follows; null unless that spares a good part of its stores.
StepGraphRef with_passing_values_private(const StepGraph& graph);

}  // namespace heddle::detail
