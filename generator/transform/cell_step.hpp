// A step as a tile sees it. A small `for_each` whose items touch known cells has become assignments
// to those cells.
//
//   for_each(3, [&](Index i) { trace.at(i, step) = u.at(4 + 2 * i, 7); });
//     ->    trace.2[x, 0] and so many elements on, over 3 = u.1[2x+4, 7]
#pragma once

#include <bitset>

#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// Its `roots` are those of a graph's node, and the terms below.
struct CellNode : GraphNode {
  int time = 0;                 // of the graph's node
  Version before = no_version;  // of its target
  /// Set if the device finds a part of the target's place: how many elements further it lies.
  TermId offset = no_term;
  std::bitset<max_rank> moving_axes = {};  // of the target's grid, which `offset` stands for
  TermId condition = no_term;              // of such a store
  /// For each check that has them, the numbers that end its message. Others give the cell.
  std::vector<std::vector<TermId>> check_numbers = {};

  std::vector<TermId> roots() const;
};

/// Null unless the term is a load from a table.
inline const Scratch* table_of(const Term& term) {
  return term.op == Op::load ? std::bit_cast<const Scratch*>(term.bits) : nullptr;
}

struct CellStep {
  /// The graph must outlive it.
  CellStep(const StepGraph& of, const Context& context);

  const StepGraph& graph;
  /// The graph's, and more. It also has loads: from a table whose address is their `bits`, or
  /// those of `Formula::gather`.
  Formula formula;
  std::vector<CellNode> nodes;
};

}  // namespace heddle::detail
