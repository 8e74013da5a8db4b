// Cuts a step into segments wherever ranks must hear from each other.
//
//   v.2 = over 8, reads u.1[x+1 wrap]        first segment:  v.2 = over 8, reads u.1[x+1 wrap]
//   u.3 = over 8, reads v.2[x-1 wrap]   ->   second segment: u.2 = over 8, reads v.1[x-1 wrap]
#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

struct CutRequest {
  /// The edges of a node over cells that reach the cells of another rank.
  Callback<std::vector<TermId>(const GraphNode&)> remote_reads;
  /// A new grid, to keep a version that is read after its own grid has moved on.
  Callback<GridRef(const GridRef&)> make_like;
};

/// In each segment, all that comes from another rank is there at its start, and no node uses the
/// result of a reduction. Items and calls stand alone.
std::vector<StepGraphRef> cut_for_ranks(const StepGraph& graph, const CutRequest& request);

}  // namespace heddle::detail
