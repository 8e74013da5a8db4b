// Every rank keeps its own copy of a Scalar. These make the copies equal.
#pragma once

#include "generator/graph/step_graph.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

using Reductions = std::vector<std::pair<ReductionKind, ViewRef>>;

/// Each target holds this rank's part of its reduction, and gets the whole. The parts are combined
/// in the order of the ranks, so all get the same bits.
void combine_reductions(const Reductions& reductions, Ranks& ranks);
void combine_reductions(const StepGraph& graph, Ranks& ranks);
void take_from_first_rank(const GridRef& scalar, Ranks& ranks);

}  // namespace heddle::detail
