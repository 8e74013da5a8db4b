// A `for_each` that can run between exchanges, as a source does: each item has one known cell, at
// which it touches all the fields that it writes. Every rank that holds the cell runs the item.
#pragma once

#include "generator/graph/item_reach.hpp"
#include "generator/graph/step_graph.hpp"
#include "runtime/distributed/boxes.hpp"

namespace heddle::detail {

class PointwiseItems {
 public:
  /// The node must have items. Nothing if they are not such.
  static std::optional<PointwiseItems> of(const StepGraph& graph, const GraphNode& node);

  /// Those that are touched only at the items' cells. Any other field is a table.
  const std::vector<const Grid*>& grids() const { return grids_; }

  struct Run {
    Box items;
    Coordinates turns;  // from their cells to the window's
  };
  /// The items whose cells lie in a window, which may go on beyond the grids.
  std::vector<Run> runs_in(const Box& window) const;

 private:
  explicit PointwiseItems(const ItemKernel& kernel);
  bool has_known_cells() const;
  void add_runs(const Box& items, const Box& cells, Boxes& runs) const;

  Box all_;
  ItemReach reach_;
  std::size_t first_write_ = 0;  // among the accesses
  std::vector<const Grid*> grids_;
};

}  // namespace heddle::detail
