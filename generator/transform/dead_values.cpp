#include "generator/transform/dead_values.hpp"

#include <algorithm>

namespace heddle::detail {

StepGraph without_dead_values(const StepGraph& graph) {
  std::vector<bool> is_read(graph.versions());
  std::vector<GraphNode> live;
  for (int time = graph.size(); time-- > 0;) {
    const GraphNode& node = graph[time];
    if (node.is_over_cells() && node.checks.empty() && !is_read[node.target().version] &&
        graph.is_unseen_from(*node.target().grid, time + 1)) {
      continue;
    }
    for (const TermId read : node.reads) is_read[graph.edge(read).version] = true;
    live.push_back(node);
  }
  std::ranges::reverse(live);
  return graph.with_nodes(std::move(live));
}

}  // namespace heddle::detail
