#include "generator/transform/tile_nodes.hpp"

#include <set>

#include "elements/fail.hpp"
#include "generator/schedule/tile_model.hpp"
#include "generator/transform/unroll.hpp"

namespace heddle::detail {
namespace {

Cascade cascade_of(const CellStep& step, const TiledSpan& tiled, const Context& context) {
  const Stencils stencils = stencils_of(step, tiled.span, context);
  if (!stencils.obstacle.empty()) fail("the step cannot be tiled: {}", stencils.obstacle);
  Cascade cascade = unroll(stencils, tiled.steps, context.target, tiled.shape.passes_inputs != 0);
  if (tiled.steps < tiled.shape.depth) {
    const Cascade deepest =
        unroll(stencils, tiled.shape.depth, context.target, tiled.shape.passes_inputs != 0);
    cascade.halo_before = deepest.halo_before;
    cascade.halo_after = deepest.halo_after;
  }
  if (const std::string problem = tile_problem(cascade, tiled.shape, context.target);
      !problem.empty())
    fail("{}", problem);
  return cascade;
}

std::vector<TermId> edges_of(const Cascade& cascade, Formula& formula) {
  std::set<TermId> edges;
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
  return {edges.begin(), edges.end()};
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
    Cascade cascade = cascade_of(step, tiled, context);
    const GraphNode& first = graph[tiled.span.begin];
    GraphNode node{GraphNode::Kind::tile, first.where, first.statement, cascade.outlets,
                   edges_of(cascade, *formula)};
    for (Cascade::Result& result : cascade.results) {
      // After a swap, a grid may end a step with a version that another began it with.
      if (tiled.span.repeats) result.target.version = graph.new_version();
      node.writes.push_back(whole_access(*result.target.grid, result.target.version));
    }
    node.tile = std::make_shared<const TiledRun>(TiledRun{std::move(cascade), tiled.shape});
    nodes.push_back(std::move(node));
  }
  nodes.insert(nodes.end(), next, graph.nodes().end());
  return graph.with_nodes(std::move(nodes), formula);
}

}  // namespace heddle::detail
