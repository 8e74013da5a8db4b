// Some of the items of a `for_each`, on grids that hold only some of each field's cells. Ids,
// subscripts and their guards keep their meaning for the whole: the node's edges say where the
// cells lie.
#pragma once

#include <map>

#include "elements/statement.hpp"
#include "generator/graph/access.hpp"

namespace heddle::detail {

struct ItemPart {
  /// Along an axis, they may go on from the last item to item 0. Groups count as items.
  ItemPart(const ItemKernel& whole, const Box& items);

  Coordinates first{};
  Coordinates periods{};  // the count of all items, along the axes where they go on so
  ItemKernel kernel;      // with the counts of these

  /// By the coordinates of the grid that an edge leads to.
  struct Cells {
    /// Outside it a store does nothing, and a load gives 0.
    std::optional<Box> kept = {};
    /// Where it is not 0, a cell beyond a face lies so much nearer.
    Coordinates periods{};
  };
  std::map<const View*, Cells> views;  // for those that need either
};

/// Of items, or of groups.
Shape counts_of(const ItemKernel& kernel);

}  // namespace heddle::detail
