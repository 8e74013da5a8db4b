// Atomics that ranks do apart. Each fills its own layer of a field that has one axis more, and a
// whole-field statement combines the layers with the target, in the order of the ranks.
#pragma once

#include "generator/graph/graph_writer.hpp"
#include "runtime/distributed/item_shares.hpp"

namespace heddle::detail {

struct Tally {
  /// Every rank makes it together.
  Tally(GridRef of, const GridShare& share);

  /// Of `layers`, for each rank.
  Boxes own_layers() const;
  /// Adds the nodes that set a rank's layer to what changes nothing.
  void add_start(GraphWriter& writer, const Grid& layer) const;
  StepGraphRef combination(bool runs_at_once, Where where) const;

  GridRef target;
  Box cells;  // of the target
  std::vector<TalliedMember> members;
  GridRef layers;
};

}  // namespace heddle::detail
