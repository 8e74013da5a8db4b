// Which cells a whole-field statement's reads by subscript may reach from a part of its cells.
//
//   shots.at(x, step_index()), for x from 4 to 7    ->    shots from (4, 0) to (7, last)
#pragma once

#include "generator/graph/step_graph.hpp"
#include "runtime/distributed/boxes.hpp"

namespace heddle::detail {

/// The edge of the node must be gathered.
Boxes gathered_cells(const StepGraph& graph, const GraphNode& node, TermId edge, const Box& part);

}  // namespace heddle::detail
