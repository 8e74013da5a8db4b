// Which cells of its fields some of the items of a `for_each` may touch. It follows ids, host
// numbers, tables, variables and the counters of loops, and takes all else to be anything.
#pragma once

#include <vector>

#include "elements/statement.hpp"
#include "generator/graph/access.hpp"

namespace heddle::detail {

/// A load, store or atomic of a field.
struct ItemAccess {
  const Node* node = nullptr;
  bool is_used = false;       // its value
  bool follows_data = false;  // a subscript depends on a field
  bool only_updates = false;  // a load whose value can reach nothing but a store to its own cell

  const View& view() const { return **node->view(); }
  bool writes() const { return node->op != Op::load; }
};

struct TouchedCells {
  /// Of the grid. A subscript that is out of range counts as the nearest that is not.
  std::vector<Box> nearest;
  /// Without those, and none if the items cannot come to the access.
  std::vector<Box> reached;
  bool may_stray = false;
};

class ItemReach {
 public:
  /// The kernel must outlive it.
  explicit ItemReach(const ItemKernel& kernel);

  const std::vector<ItemAccess>& accesses() const { return accesses_; }
  /// For each access. The items, or groups, may go on from the last to the first.
  std::vector<TouchedCells> touched_by(const Box& items) const;

  /// A box of `all` items, such that `matters` is false of the rest. With `may_wrap` it may go on
  /// from the last to the first.
  Box narrowed(Box all, bool may_wrap,
               Callback<bool(const std::vector<TouchedCells>&)> matters) const;

  /// Whether a guard may fail in one of these steps.
  bool may_fail(Interval steps) const;

  /// Whether a group that runs twice may do so in two ways, as its local atomics come in any order.
  bool depends_on_order = false;
  bool has_text = false;  // of `print` or `raw`
  /// Whether the values of fields may decide if a guard fails.
  bool may_fail_by_data = false;

 private:
  const ItemKernel& kernel_;
  std::vector<ItemAccess> accesses_;
  bool has_faults_ = false;  // other than subscripts
};

/// Whether two accesses are sure to have the same coordinates in their grids, for any one item.
bool is_same_cell(const Node& a, const Node& b);

}  // namespace heddle::detail
