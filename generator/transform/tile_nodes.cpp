#include "generator/transform/tile_nodes.hpp"

#include <set>

#include "elements/fail.hpp"
#include "generator/schedule/repairs.hpp"
#include "generator/schedule/tile_model.hpp"
#include "generator/transform/unroll.hpp"

namespace heddle::detail {
namespace {

TiledRun run_of(const CellStep& step, const TiledSpan& tiled, const Context& context) {
  const Target& target = context.target;
  const Stencils stencils = stencils_of(step, tiled.span, context);
  if (!stencils.obstacle.empty()) fail("the step cannot be tiled: {}", stencils.obstacle);
  std::shared_ptr<Repairs> repairs;
  if (tiled.shape.repairs_points != 0 && stencils.may_be_repaired) {
    repairs = std::make_shared<Repairs>(unroll(stencils, tiled.steps, target));
    if (repairs->lists.empty() || !tile_problem(repairs->cascade, repairs->shape, target).empty())
      repairs = nullptr;
  }
  const auto cascade_of = [&](int steps) {
    return unroll(stencils, steps, target, tiled.shape.passes_inputs != 0, !repairs);
  };
  Cascade cascade = cascade_of(tiled.steps);
  if (tiled.steps < tiled.shape.depth) {
    const Cascade deepest = cascade_of(tiled.shape.depth);
    cascade.halo_before = deepest.halo_before;
    cascade.halo_after = deepest.halo_after;
  }
  if (const std::string problem = tile_problem(cascade, tiled.shape, target); !problem.empty())
    fail("{}", problem);
  return {std::move(cascade), tiled.shape, std::move(repairs)};
}

void add_edges(const Cascade& cascade, Formula& formula, std::set<TermId>& edges) {
  const auto add = [&](std::span<const TermId> terms) {
    for (const TermId term : terms) {
      if (cascade.formula[term].op != Op::read) continue;
      const Access& read = cascade.formula.access(term);
      if (read.grid != nullptr) edges.insert(formula.read(whole_access(*read.grid, read.version)));
    }
  };
  for (const Cascade::Level& level : cascade.levels) {
    for (const Cascade::Part& part : level.parts) {
      add(part.terms);
      add(part.guarded_terms);
    }
  }
  add(cascade.tail.terms);
}

}  // namespace

StepGraph with_tile_nodes(StepGraph graph, std::span<const TiledSpan> spans,
                          const Context& context) {
  if (spans.empty()) return graph;
  const CellStep step(graph, context);
  const auto formula = std::make_shared<Formula>(graph.formula());
  std::vector<GraphNode> nodes;
  auto next = graph.nodes().begin();
  for (const TiledSpan& tiled : spans) {
    nodes.insert(nodes.end(), next, graph.nodes().begin() + tiled.span.begin);
    next = graph.nodes().begin() + tiled.span.end;
    TiledRun run = run_of(step, tiled, context);
    std::set<TermId> edges;
    add_edges(run.cascade, *formula, edges);
    if (run.repairs) add_edges(run.repairs->cascade, *formula, edges);
    const GraphNode& first = graph[tiled.span.begin];
    GraphNode node{GraphNode::Kind::tile,
                   first.where,
                   first.statement,
                   run.cascade.outlets,
                   {edges.begin(), edges.end()}};
    for (std::size_t k = 0; k < run.cascade.results.size(); ++k) {
      Access& target = run.cascade.results[k].target;
      // After a swap, a grid may end a step with a version that another began it with.
      if (tiled.span.repeats) target.version = graph.new_version();
      if (run.repairs) run.repairs->cascade.results.at(k).target.version = target.version;
      node.writes.push_back(whole_access(*target.grid, target.version));
    }
    node.tile = std::make_shared<const TiledRun>(std::move(run));
    nodes.push_back(std::move(node));
  }
  nodes.insert(nodes.end(), next, graph.nodes().end());
  for (GraphNode& node : nodes) {
    if (spans.front().span.repeats && node.items != nullptr) node.steps = spans.front().steps;
  }
  return graph.with_nodes(std::move(nodes), formula);
}

}  // namespace heddle::detail
