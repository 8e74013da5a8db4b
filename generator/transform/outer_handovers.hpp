// Moves the work on points' amounts to the start of a step and that on their samples to the end,
// if the step does not depend on where they stand. A time tile can then take what lies between.
//
//   u.2 = stencil             values.3 = of amounts
//   values.3 = of amounts     u.2 = stencil
//   u.4 += values.3       ->  u.4 += values.3
#pragma once

#include "generator/transform/stencils.hpp"

namespace heddle::detail {

StepGraph with_handovers_outside(StepGraph graph);

/// Of such a graph, all that a time tile has to repeat.
NodeSpan repeated_span(const StepGraph& graph);

}  // namespace heddle::detail
