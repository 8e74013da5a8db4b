// Turns a kernel written for one work-item into an explicit kernel. At a vector width above 1 each
// lane is an item, and control flow that differs between lanes becomes a mask.
#pragma once

#include "generator/graph/step_graph.hpp"
#include "generator/lower/checks/race_watch.hpp"
#include "generator/lower/operands.hpp"

namespace heddle::detail {

/// Throws if the kernel's groups or arrays exceed the device's limits.
Kernel lower_items(const StepGraph& graph, const GraphNode& node, const Slots& slots,
                   const Shadows& shadows, const Context& context);

}  // namespace heddle::detail
