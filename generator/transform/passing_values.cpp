#include "generator/transform/passing_values.hpp"

#include <algorithm>

namespace heddle::detail {

StepGraphRef with_passing_values_private(const StepGraph& graph) {
  // The last step has other kernels, which might sum in another order.
  if (reduces_in_order(graph)) return nullptr;
  Inventory inventory = graph.inventory();
  std::int64_t spared = 0, stored = 0;
  for (auto& [grid, written, is_private] : inventory.grids) {
    if (!written || is_private) continue;
    const std::vector<int>& users = graph.users_of(*grid);
    const auto is_over_cells = [&](int time) { return graph[time].is_over_cells(); };
    is_private = graph.last_read(graph.version_at(*grid, 0)) < 0 &&
                 graph.is_unseen_from(*grid, 0) && std::ranges::all_of(users, is_over_cells);
    (is_private ? spared : stored) += grid->bytes();
  }
  if (2 * spared < stored || spared == 0) return nullptr;
  return std::make_shared<const StepGraph>(graph.with_inventory(std::move(inventory)));
}

}  // namespace heddle::detail
