#include "generator/schedule/tiler.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/schedule/cascade_traits.hpp"
#include "generator/schedule/sweep_model.hpp"
#include "generator/transform/dead_values.hpp"
#include "generator/transform/delay_observers.hpp"
#include "generator/transform/outer_handovers.hpp"
#include "generator/transform/unroll.hpp"

namespace heddle::detail {

namespace {

/// Cheap repairs differ between depths by less than the model errs, so they tip no balance.
double to_compare_depths(const RatedTile& tile) {
  return tile.cycles_per_step - std::min(tile.of_repairs, 0.2 * tile.cycles_per_step);
}

bool feeds_next_step(const StepGraph& graph) {
  const auto& grids = graph.inventory().grids;
  for (Version first = 0; first < std::ssize(grids); ++first) {
    if (grids[first].written && graph.last_read(first) >= 0) return true;
  }
  return false;
}

}  // namespace

Tiler::Tiler(const StepGraph& graph, Context context, const Plan& sweeps)
    : graph_(with_observers_delayed(with_handovers_outside(without_dead_values(graph)))),
      context_(std::move(context)),
      stencils_(stencils_of(step_, repeated_span(graph_), context_)) {
  for (const Step& step : sweeps.steps) {
    const auto* launch = std::get_if<LaunchStep>(&step);
    if (launch == nullptr) continue;
    sweep_cycles_ += cycles_of_sweep(launch->work, context_.target);
    sweep_bytes_ += launch->work.bytes_per_cell * static_cast<double>(launch->work.cells);
  }
}

bool Tiler::saves_little() const { return moves_little(sweep_bytes_, context_.target); }

const TiledRuns& Tiler::runs() const {
  if (!runs_)
    runs_ = context_.options.tile_depth == 1 || saves_little() ? TiledRuns{}
                                                               : best_tiled_runs(step_, context_);
  return *runs_;
}

std::vector<RatedTile> Tiler::tiles(int depth) const {
  return obstacle().empty() ? rate_tiles(stencils_, depth, context_) : std::vector<RatedTile>{};
}

std::optional<TileShape> Tiler::if_faster(const std::vector<RatedTile>& tiles) const {
  if (tiles.empty()) return std::nullopt;
  const double cycles = tiles.front().cycles_per_step;
  if (cycles > tile_margin * sweep_cycles_ || cycles > sweep_cycles_ - runs().saved_cycles)
    return std::nullopt;
  return tiles.front().shape;
}

std::optional<TileShape> Tiler::pinned_tile() const {
  const Options& options = context_.options;
  const Cascade cascade = unroll(stencils_, options.tile_depth, context_.target);
  if (cascade.levels.empty()) return std::nullopt;
  if (const auto rated = tiles(options.tile_depth); !rated.empty()) return rated.front().shape;
  // What a typical tile with these pins runs into.
  const bool has_rows = cascade.domain.rank == 3,
             on_gpu = context_.target.architecture == Architecture::gpu;
  const auto pinned = [](int value, int otherwise) { return value > 0 ? value : otherwise; };
  const TileShape typical{
      .depth = options.tile_depth,
      .width = pinned(options.vector_width, CascadeTraits(cascade, context_.target).natural_width),
      .rows = has_rows ? pinned(options.rows, on_gpu ? 4 : 128) : 1,
      .items_x = pinned(options.group[0], has_rows ? 16 : 256),
      .items_y = has_rows && on_gpu ? pinned(options.group[1], 16) : 1,
      .march = pinned(options.march, 64),
      .phases = static_cast<int>(cascade.levels.size())};
  const std::string problem = tile_problem(cascade, typical, context_.target);
  if (!problem.empty()) fail("the pinned schedule cannot run: {}", problem);
  return typical;
}

std::optional<TileShape> Tiler::choose() const {
  const Options& options = context_.options;
  if (!obstacle().empty() || options.tile_depth == 1) return std::nullopt;
  if (options.tile_depth > 1) return pinned_tile();
  if (context_.target.architecture != Architecture::gpu && saves_little()) return std::nullopt;
  // Steps that do not feed each other are not run in a row, and one alone is faster as a sweep.
  if (depends_on_order() && !feeds_next_step(graph_)) return std::nullopt;
  std::vector<RatedTile> best;
  for (const int depth : depths) {
    const auto rated = tiles(depth);
    // Past the best depth, deeper tiles only get worse.
    if (rated.empty() ||
        (!best.empty() && rated.front().cycles_per_step > 1.1 * best.front().cycles_per_step))
      break;
    if (best.empty() || to_compare_depths(rated.front()) < 0.99 * to_compare_depths(best.front()))
      best = rated;
  }
  return if_faster(best);
}

std::optional<TileShape> Tiler::choose(int depth) const {
  return context_.options.tile_depth > 0 || saves_little() ? std::nullopt : if_faster(tiles(depth));
}

}  // namespace heddle::detail
