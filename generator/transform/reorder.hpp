// Moves an assignment past a reduction, where the later sweep reads its fields anyway.
//
//   x += a * p;                 r -= a * q;
//   r -= a * q;           ->    b = sum(r * r);
//   b = sum(r * r);             x += a * p;       which now shares its read of p
//   p = r + b * p;              p = r + b * p;
#pragma once

#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

StepGraph reordered(StepGraph graph, const Context& context);

}  // namespace heddle::detail
