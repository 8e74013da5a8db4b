#include "generator/graph/verify_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "generator/graph/term_walk.hpp"

namespace heddle::detail {
namespace {

bool follows_cells_of(const Access& access, const Shape& shape) {
  const auto axes = std::span(access.placement.axes).first(access.grid->shape.rank);
  return std::ranges::all_of(axes, [&](const AxisMap& map) { return map.source < shape.rank; });
}

class Verifier {
 public:
  explicit Verifier(const StepGraph& graph) : graph_(graph) {}

  const char* fault_at(int time) {
    const GraphNode& node = graph_[time];
    for (const TermId read : node.reads) {
      if (graph_.formula()[read].op != Op::read) return "has an edge that is no read";
      if (graph_.last_held(graph_.edge(read), time) < 0)
        return "reads a version that its grid has not held";
    }
    for (const Access& write : node.writes) {
      if (!graph_.entry_of(*write.grid).written) return "writes a grid that counts as constant";
      if (node.kind != GraphNode::Kind::swap && !is_new(write.version))
        return "writes a version that exists already";
    }
    if (node.kind == GraphNode::Kind::swap) return fault_in_swap(node, time);
    return node.is_over_cells() ? fault_over_cells(node) : nullptr;
  }

 private:
  bool is_new(Version version) {
    return version >= std::ssize(graph_.inventory().grids) && version < graph_.versions() &&
           written_.insert(version).second;
  }

  const char* fault_in_swap(const GraphNode& node, int time) const {
    const Access &a = node.writes.front(), &b = node.writes.back();
    if (a.grid->shape != b.grid->shape) return "swaps grids of different shapes";
    const bool trades = a.version == graph_.version_at(*b.grid, time) &&
                        b.version == graph_.version_at(*a.grid, time);
    return trades ? nullptr : "swaps versions that its grids do not hold";
  }

  const char* fault_over_cells(const GraphNode& node) {
    const Formula& formula = graph_.formula();
    if (node.writes.size() != 1) return "has not exactly one target";
    if (node.kind == GraphNode::Kind::reduce && node.target().grid->shape.rank > 0)
      return "reduces to more than one value";
    if (node.kind == GraphNode::Kind::assign &&
        formula[node.value].type != bits_type(node.target().placement.type)) {
      return "stores bits of another type than its target's";
    }
    std::vector<TermId> reads;
    walk_.restart();
    for (const TermId id : walk_.new_terms(formula, node.roots())) {
      if (std::ranges::any_of(formula[id].operands, [&](TermId each) { return each >= id; }))
        return "has a term before its operand";
      if (formula[id].op != Op::read) continue;
      if (!follows_cells_of(graph_.edge(id), node.shape))
        return "reads along an axis that it lacks";
      reads.push_back(id);
    }
    return reads == node.reads ? nullptr : "has other edges than the reads that it needs";
  }

  const StepGraph& graph_;
  std::set<Version> written_;
  TermWalk walk_;
};

}  // namespace

std::string fault_in(const StepGraph& graph) {
  Verifier verifier(graph);
  for (int time = 0; time < graph.size(); ++time) {
    if (const char* fault = verifier.fault_at(time)) return fmt::format("node {} {}", time, fault);
  }
  return "";
}

}  // namespace heddle::detail
