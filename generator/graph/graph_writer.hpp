// Makes a graph node by node, from statements or from the nodes of another.
#pragma once

#include <functional>

#include "generator/graph/step_graph.hpp"
#include "generator/graph/term_walk.hpp"

namespace heddle::detail {

class GraphWriter {
 public:
  /// Of the inventory's grids, those count as written that a node comes to write.
  GraphWriter(Inventory inventory, bool runs_at_once);

  const StepGraph& graph() const { return graph_; }
  Formula& formula() { return *formula_; }
  Version current(const Grid& grid) const { return graph_.version_at(grid, graph_.size()); }

  /// Numbers what the node writes, and finds its edges if it is over cells.
  void add(GraphNode node);
  void add_scratch(GridRef grid) { graph_.add_scratch(std::move(grid)); }
  /// A new scratch grid, as the target of a node.
  Access add_shared_value(Type type, const Shape& shape);
  void add_swap(const Grid& a, const Grid& b, Where where, int statement = 0);
  /// Of whole cells. Only the placements' axes count.
  void add_copy(Access from, Access to, const Shape& shape);
  StepGraphRef finish() { return std::make_shared<const StepGraph>(std::move(graph_)); }

 private:
  std::shared_ptr<Inventory> inventory_;
  std::shared_ptr<Formula> formula_ = std::make_shared<Formula>();
  StepGraph graph_;
  TermWalk walk_;
  std::size_t walked_ = 0;
};

/// Copies nodes over to a writer, with each access moved to another grid.
class NodeCopier {
 public:
  NodeCopier(const StepGraph& from, GraphWriter& to) : from_(from), to_(to) {}

  /// From now on, what `grid` holds at that time of the old graph is in `now_in`.
  void locate(const Grid& grid, int time, const Grid& now_in);
  /// The access, in the grid where it has been located.
  Access located(Access access) const;
  /// The node in the new formula, for the caller to add. Its writes and domain are as they were.
  GraphNode copy(const GraphNode& node, Callback<Access(TermId)> move_edge);
  /// The same, where each edge and each coordinate becomes any term of the new formula.
  GraphNode rewritten(const GraphNode& node, Callback<TermId(TermId)> edge,
                      Callback<TermId(int axis)> coordinate);
  /// What `step_index()` means in the nodes that are copied.
  StepCount step_count;
  /// The terms that follow mean other cells than those before.
  void change_cells() { terms_.restart(); }

 private:
  const StepGraph& from_;
  GraphWriter& to_;
  TermCopier terms_;
  std::map<std::pair<const Grid*, Version>, std::pair<const Grid*, Version>> locations_;
};

/// The same graph with each grid replaced by one of its shape.
StepGraphRef on_other_grids(const StepGraph& graph, Callback<GridRef(const GridRef&)> other);

/// For a step that would take too long to plan.
[[noreturn]] void refuse_repeated_work(Where where);

}  // namespace heddle::detail
