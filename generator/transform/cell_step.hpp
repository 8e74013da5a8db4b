// A step as a tile sees it. A small `for_each` whose items touch known cells has become assignments
// to those cells.
//
//   for_each(3, [&](Index i) { trace.at(i, step) = u.at(4 + 2 * i, 7); });
//     ->    trace.2[x, 0] and so many elements on, over 3 = u.1[2x+4, 7]
//
// One over a list of cells has become an assignment to their box, under a condition.
#pragma once

#include <bitset>

#include "elements/handover.hpp"
#include "generator/context.hpp"
#include "generator/graph/gathers.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// The `bits` of a `step_index` term that counts from the first step of a pass.
inline constexpr std::uint64_t within_pass = UINT64_MAX;

/// The few cells of a node's box at which it does anything.
struct ListedCells {
  const Handover* handover = nullptr;
  CellLookup lookup;
  Access table;  // at its first element
};

/// Its `roots` are those of a graph's node, and the terms below.
struct CellNode : GraphNode {
  int time = 0;                 // of the graph's node
  Version before = no_version;  // of its target
  /// Set if the device finds a part of the target's place: how many elements further it lies.
  TermId offset = no_term;
  std::bitset<max_rank> moving_axes = {};  // of the target's grid, which `offset` stands for
  TermId condition = no_term;              // of such a store
  std::optional<ListedCells> listed = {};

  std::vector<TermId> roots() const;
};

struct CellStep {
  /// The graph must outlive it.
  CellStep(const StepGraph& of, const Context& context);

  const StepGraph& graph;
  Formula formula;  // the graph's, and more
  std::vector<CellNode> nodes;
};

}  // namespace heddle::detail
