#include "generator/transform/inline_calls.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "generator/graph/graph_writer.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t max_inlined_steps = 4;
/// For all calls together. A `StepCount` relies on so few steps to stay in range.
constexpr std::int64_t max_inlined_nodes = 256, max_inlined_terms = 20000;

using Bodies = std::set<const StepGraph*>;

void add_reached(const GraphNode& call, Bodies& reached) {
  if (!reached.insert(call.body.get()).second) return;
  for (const GraphNode& node : call.body->nodes()) {
    if (node.body) add_reached(node, reached);
  }
}

struct InliningRoom {
  std::int64_t nodes = max_inlined_nodes;
  std::int64_t terms = max_inlined_terms;

  bool takes(const GraphNode& call) {
    const StepGraph& body = *call.body;
    if (!call.may_be_inlined || call.steps > max_inlined_steps || !body.inventory().numbers.empty())
      return false;
    for (std::int64_t step = 0; step < call.steps; ++step) {
      nodes -= std::max(body.size(), 1);
      terms -= body.formula().size();
      const auto is_taken = [&](const GraphNode& node) { return !node.body || takes(node); };
      if (nodes < 0 || terms < 0 || !std::ranges::all_of(body.nodes(), is_taken)) return false;
    }
    return true;
  }
};

/// A Program with other options may be checked, and then runs other graphs of those that it calls.
bool may_hide_programs(const StepGraph* graph) {
  return std::ranges::any_of(graph->nodes(), [](const GraphNode& node) {
    return node.body && !node.may_be_inlined &&
           std::ranges::any_of(node.body->nodes(),
                               [](const GraphNode& own) { return own.body != nullptr; });
  });
}

/// A Program's count of steps is kept either by its own runs, or by its caller.
std::set<const GraphNode*> calls_to_inline(const StepGraph& graph) {
  std::set<const GraphNode*> chosen;
  Bodies still_called;
  InliningRoom room;
  for (const GraphNode& node : graph.nodes()) {
    if (!node.body) continue;
    if (InliningRoom left = room; left.takes(node)) {
      room = left;
      chosen.insert(&node);
    } else {
      add_reached(node, still_called);
    }
  }
  if (may_hide_programs(&graph) || std::ranges::any_of(still_called, may_hide_programs)) return {};
  const auto must_stay = [&](const GraphNode* call) {
    Bodies reached;
    add_reached(*call, reached);
    if (std::ranges::none_of(reached,
                             [&](const StepGraph* body) { return still_called.contains(body); }))
      return false;
    still_called.merge(reached);
    return true;
  };
  while (std::erase_if(chosen, must_stay) > 0) {
  }
  return chosen;
}

class Inliner {
 public:
  Inliner(const StepGraph& graph, std::set<const GraphNode*> calls)
      : graph_(graph), calls_(std::move(calls)) {}

  Inlined make() {
    Inventory inventory = graph_.inventory();
    for (const GraphNode& node : graph_.nodes()) {
      if (calls_.contains(&node)) count(node, 1, {}, inventory);
    }
    steps_done_.resize(programs_.size());
    GraphWriter writer(std::move(inventory), false);
    copy(graph_, {}, -1, writer);
    return {writer.finish(), std::move(programs_)};
  }

 private:
  void count(const GraphNode& call, std::int64_t times, std::vector<int> path,
             Inventory& inventory) {
    path.push_back(call.statement);
    const auto [entry, is_new] = numbers_.try_emplace(call.body.get(), programs_.size());
    if (is_new) programs_.push_back({path});
    programs_[entry->second].rate += times * call.steps;
    for (const auto& own : call.body->inventory().grids)
      inventory.grids[graph_.place_of(*own.grid)].is_private |= own.is_private;
    for (const GraphNode& node : call.body->nodes()) {
      if (node.body && call.steps > 0) count(node, times * call.steps, path, inventory);
    }
  }

  void copy_call(const GraphNode& call, int statement, GraphWriter& writer) {
    const std::size_t number = numbers_.at(call.body.get());
    for (std::int64_t step = 0; step < call.steps; ++step) {
      copy(*call.body,
           {static_cast<int>(number) + 1, programs_[number].rate, steps_done_[number]++}, statement,
           writer);
    }
  }

  /// `statement` is the outermost call's, if there is one.
  void copy(const StepGraph& from, const StepCount& step_count, int statement,
            GraphWriter& writer) {
    NodeCopier copier(from, writer);
    copier.step_count = step_count;
    for (const auto& entry : from.inventory().grids) copier.locate(*entry.grid, 0, *entry.grid);
    for (int time = 0; time < from.size(); ++time) {
      const GraphNode& node = from[time];
      const int outermost = statement < 0 ? node.statement : statement;
      const Grid* scratch = nullptr;
      if (node.body && (statement >= 0 || calls_.contains(&node))) {
        copy_call(node, outermost, writer);
      } else if (node.kind == GraphNode::Kind::swap) {
        writer.add_swap(*node.writes[0].grid, *node.writes[1].grid, node.where, outermost);
      } else {
        GraphNode own = copier.copy(node, [&](TermId id) { return copier.located(from.edge(id)); });
        own.statement = outermost;
        if (node.copies > 0) {
          own.writes[0] = writer.add_shared_value(node.target().placement.type, node.shape);
          scratch = own.target().grid;
        }
        writer.add(std::move(own));
      }
      for (const Access& write : node.writes)
        copier.locate(*write.grid, time + 1, scratch != nullptr ? *scratch : *write.grid);
    }
  }

  const StepGraph& graph_;
  std::set<const GraphNode*> calls_;
  std::map<const StepGraph*, std::size_t> numbers_;
  std::vector<InlinedProgram> programs_;
  std::vector<std::int64_t> steps_done_;
};

}  // namespace

Inlined with_calls_inlined(const StepGraphRef& graph) {
  std::set<const GraphNode*> calls = calls_to_inline(*graph);
  return calls.empty() ? Inlined{graph} : Inliner(*graph, std::move(calls)).make();
}

}  // namespace heddle::detail
