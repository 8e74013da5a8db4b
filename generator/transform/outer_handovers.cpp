#include "generator/transform/outer_handovers.hpp"

#include <algorithm>

#include "elements/handover.hpp"

namespace heddle::detail {
namespace {

bool has_role(const GraphNode& node, Handover::Role role) {
  return node.items != nullptr && node.items->handover && node.items->handover->role == role;
}

/// Nothing else in the step changes what it reads or uses what it writes, but for its values.
bool may_stand_outside(const StepGraph& graph, const GraphNode& node, Handover::Role role) {
  if (!has_role(node, role)) return false;
  const Grid* values = graph.edge(node.operands.at(node.items->handover->values)).grid;
  const auto stores_samples = [&](int time) {
    return has_role(graph[time], Handover::Role::after);
  };
  return std::ranges::all_of(node.reads, [&](TermId id) {
    const Grid& grid = *graph.edge(id).grid;
    const std::vector<int>& users = graph.users_of(grid);
    if (&grid == values) return users.size() == 2;
    return !graph.entry_of(grid).written || std::ranges::all_of(users, stores_samples);
  });
}

}  // namespace

StepGraph with_handovers_outside(StepGraph graph) {
  const auto place = [&](const GraphNode& node) {
    return may_stand_outside(graph, node, Handover::Role::before)  ? -1
           : may_stand_outside(graph, node, Handover::Role::after) ? 1
                                                                   : 0;
  };
  if (std::ranges::is_sorted(graph.nodes(), {}, place)) return graph;
  std::vector<GraphNode> nodes = graph.nodes();
  std::ranges::stable_sort(nodes, {}, place);
  return graph.with_nodes(std::move(nodes));
}

NodeSpan repeated_span(const StepGraph& graph) {
  NodeSpan span{0, graph.size(), true};
  while (span.begin < span.end &&
         may_stand_outside(graph, graph[span.begin], Handover::Role::before))
    ++span.begin;
  while (span.begin < span.end &&
         may_stand_outside(graph, graph[span.end - 1], Handover::Role::after))
    --span.end;
  return span;
}

}  // namespace heddle::detail
