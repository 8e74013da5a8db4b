#include "generator/transform/reorder.hpp"

#include <algorithm>

#include "generator/schedule/fuse.hpp"
#include "generator/schedule/work.hpp"

namespace heddle::detail {
namespace {

/// Each move is judged by fusing the whole step again.
constexpr int max_reordered_nodes = 40;

bool reduces(const GraphNode& node) { return node.kind == GraphNode::Kind::reduce; }

double bytes_moved(const StepGraph& graph, const Context& context) {
  constexpr double bytes_of_a_launch = 1 << 16;
  double bytes = 0;
  for (const Stage& stage : fuse(graph, context).stages) {
    const KernelWork work = work_of(stage);
    bytes += bytes_of_a_launch + work.bytes_per_cell * static_cast<double>(work.cells);
  }
  return bytes;
}

/// The graph with one node as late as it can be, if it passes a reduction on the way.
std::optional<StepGraph> with_delayed(const StepGraph& graph, int time) {
  std::vector<GraphNode> nodes = graph.nodes();
  const auto node = nodes.begin() + time;
  const auto end = std::find_if(node + 1, nodes.end(), [&](const GraphNode& later) {
    return graph.must_keep_order(*node, later);
  });
  if (node->starts_kernel || std::none_of(node + 1, end, reduces)) return std::nullopt;
  node->starts_kernel = true;
  std::rotate(node, node + 1, end);
  return graph.with_nodes(std::move(nodes));
}

}  // namespace

StepGraph reordered(StepGraph graph, const Context& context) {
  if (graph.runs_at_once() || context.options.checked || graph.size() > max_reordered_nodes ||
      !std::ranges::all_of(graph.nodes(), &GraphNode::is_over_cells)) {
    return graph;
  }
  std::optional<double> fewest;
  for (int time = graph.size(); time-- > 0;) {
    if (graph[time].target().grid->shape.rank == 0) continue;
    std::optional<StepGraph> trial = with_delayed(graph, time);
    if (!trial) continue;
    if (!fewest) fewest = bytes_moved(graph, context);
    if (const double bytes = bytes_moved(*trial, context); bytes < *fewest) {
      fewest = bytes;
      graph = std::move(*trial);
    }
  }
  return graph;
}

}  // namespace heddle::detail
