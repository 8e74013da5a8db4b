#include "generator/transform/delay_observers.hpp"

#include <algorithm>

namespace heddle::detail {

StepGraph with_observers_delayed(StepGraph graph) {
  constexpr int max_delayed_nodes = 512;  // each is compared with all that follow
  if (graph.size() > max_delayed_nodes || std::ranges::none_of(graph.nodes(), &GraphNode::items))
    return graph;
  std::vector<GraphNode> nodes = graph.nodes();
  for (auto place = nodes.rbegin(); place != nodes.rend(); ++place) {
    const auto node = std::prev(place.base());
    if (node->items == nullptr) continue;
    const auto sweep = std::find_if(place, nodes.rend(),
                                    [](const GraphNode& each) { return each.shape.rank > 0; });
    if (sweep == nodes.rend()) break;
    // The first failure must stay the first.
    const auto end = std::find_if(node + 1, nodes.end(), [&](const GraphNode& later) {
      return !later.is_over_cells() || later.shape != sweep->shape || !later.checks.empty() ||
             graph.must_keep_order(*node, later);
    });
    std::rotate(node, node + 1, end);
  }
  return graph.with_nodes(std::move(nodes));
}

}  // namespace heddle::detail
