// Moves a `for_each` past the statements that do not depend on it, if it stands between two that
// could share a kernel.
//
//   drag = sum(f);                     drag = sum(f);
//   probe(series, drag);       ->      f = collide(f);
//   f = collide(f);                    probe(series, drag);
#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

StepGraph with_observers_delayed(StepGraph graph);

}  // namespace heddle::detail
