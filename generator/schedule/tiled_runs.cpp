#include "generator/schedule/tiled_runs.hpp"

#include <algorithm>

#include "generator/schedule/fuse.hpp"
#include "generator/schedule/sweep_model.hpp"
#include "generator/schedule/tile_model.hpp"
#include "generator/schedule/work.hpp"
#include "generator/transform/compute_again.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t max_kernels_in_a_run = 12, max_searched_kernels = 200;
constexpr double long_formula_cost = 100;

/// A kernel of the step as sweeps. It does the nodes from the end of the one before.
struct SweepKernel {
  int end = 0;
  double cycles = 0;
  double bytes = 0;
  bool may_be_tiled = true;
  bool is_long = false;  // so that it may gain from a tile by itself
};

/// What takes every other cell of a field can end that field's tile, but what follows it cannot.
StepGraph cut_after_coarsening(const StepGraph& graph) {
  std::vector<GraphNode> nodes = graph.nodes();
  const auto is_strided = [](const Access& access) { return access.placement.axes[0].step > 1; };
  for (std::size_t time = 1; time < nodes.size(); ++time) {
    const GraphNode& before = nodes[time - 1];
    nodes[time].starts_kernel =
        before.is_over_cells() && !is_strided(before.target()) &&
        std::ranges::any_of(before.reads, [&](TermId id) { return is_strided(graph.edge(id)); });
  }
  return graph.with_nodes(std::move(nodes));
}

std::vector<SweepKernel> kernels_of(const StepGraph& graph, const Context& context) {
  std::vector<SweepKernel> kernels;
  std::vector<int> made_at(graph.versions());
  const auto add = [&](int time, const KernelWork& work) {
    kernels.push_back({time + 1, cycles_of_sweep(work, context.target),
                       work.bytes_per_cell * static_cast<double>(work.cells), true,
                       work.cost_per_cell >= long_formula_cost});
  };
  for (int time = 0; time < graph.size(); ++time) {
    const GraphNode& node = graph[time];
    if (node.is_over_cells()) {
      made_at[node.target().version] = time;
    } else if (node.items != nullptr) {
      add(time, work_of(*node.items));
    } else {
      kernels.push_back({.end = time + 1, .may_be_tiled = false});
    }
  }
  const StepSchedule sweeps =
      fuse(with_cheap_values_computed_again(cut_after_coarsening(graph), context.target), context);
  for (const Stage& stage : sweeps.stages) {
    add(made_at[sweeps.graph[stage.last_node].target().version], work_of(stage));
    if (!stage.reductions.empty()) kernels.back().cycles += launch_cycles(context.target);
  }
  std::ranges::stable_sort(kernels, {}, &SweepKernel::end);
  return kernels;
}

std::optional<RatedTile> tile_within(double cycles, const CellStep& step, NodeSpan span,
                                     const Context& context) {
  const Stencils stencils = stencils_of(step, span, context);
  if (!stencils.obstacle.empty()) return std::nullopt;
  const std::vector<RatedTile> rated = rate_tiles(stencils, 1, context, Variants::best, cycles);
  if (rated.empty() || rated.front().cycles_per_step > cycles) return std::nullopt;
  return rated.front();
}

}  // namespace

TiledRuns best_tiled_runs(const CellStep& step, const Context& context) {
  const std::vector<SweepKernel> kernels = kernels_of(step.graph, context);
  if (kernels.size() > max_searched_kernels) return {};
  // For the first so many kernels, with what a run saves beyond the margin.
  std::vector<std::pair<double, TiledRuns>> best(kernels.size() + 1);
  for (std::size_t end = 1; end < best.size(); ++end) {
    best[end] = best[end - 1];
    double cycles = 0, bytes = 0, to_save = 0;
    for (std::size_t begin = end;
         begin-- > 0 && kernels[begin].may_be_tiled && end - begin <= max_kernels_in_a_run;) {
      cycles += kernels[begin].cycles;
      to_save +=
          (1 - (kernels[begin].is_long ? long_tile_margin : tile_margin)) * kernels[begin].cycles;
      bytes += kernels[begin].bytes;
      const NodeSpan span{begin == 0 ? 0 : kernels[begin - 1].end, kernels[end - 1].end};
      if ((end - begin == 1 && !kernels[begin].is_long) || span.begin == span.end ||
          moves_little(bytes, context.target))
        continue;
      const double to_beat = cycles - to_save - (best[end].first - best[begin].first);
      const auto tile = tile_within(to_beat, step, span, context);
      if (!tile) continue;
      best[end] = best[begin];
      best[end].first += cycles - to_save - tile->cycles_per_step;
      best[end].second.saved_cycles += cycles - tile->cycles_per_step;
      best[end].second.spans.push_back({span, tile->shape});
    }
  }
  return best.back().second;
}

}  // namespace heddle::detail
