// Splits the items of a `for_each` into runs, in each of which the subscripts that the host can
// work out go up evenly.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "elements/statement.hpp"

namespace heddle::detail {

struct ItemRun {
  Coordinates first{};  // item
  Shape shape;
  /// In terms of the items counted from the first. It lacks those that the device has to find.
  std::map<const Node*, AxisMap> subscripts = {};
};

/// The accesses are loads, stores and atomics of fields. In a run, those that have a known
/// subscript give each item a cell of its own. Nothing if that takes too many runs.
std::optional<std::vector<ItemRun>> item_runs(const Coordinates& first, const Shape& items,
                                              std::span<const Node* const> accesses);

}  // namespace heddle::detail
