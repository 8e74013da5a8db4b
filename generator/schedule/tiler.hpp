// Chooses which kernels and how many steps of a Program become one, and in what tiles.
#pragma once

#include "generator/schedule/tile_model.hpp"
#include "generator/schedule/tiled_runs.hpp"

namespace heddle::detail {

class Tiler {
 public:
  /// `sweeps` is the Program's plan for one step.
  Tiler(const StepGraph& graph, Context context, const Plan& sweeps);
  Tiler(const Tiler&) = delete;
  Tiler& operator=(const Tiler&) = delete;

  const Stencils& stencils() const { return stencils_; }
  /// The tiles within one step.
  const TiledRuns& runs() const;
  /// The whole step, so many times.
  TiledSpan steps_in(const TileShape& shape, int steps) const {
    return {stencils_.span, shape, steps};
  }
  /// If so, a Program that has time tiles must run every step in tiles of that one shape.
  bool depends_on_order() const { return depends_on_order_; }

  /// Why the Program cannot be tiled in time; or empty.
  const std::string& obstacle() const { return stencils_.obstacle; }

  /// The tiles of that many steps, best first.
  std::vector<RatedTile> tiles(int depth) const;
  /// The best tile of any depth, or of the pinned one; none if sweeps are about as fast. Throws if
  /// the device cannot run what is pinned.
  std::optional<TileShape> choose() const;
  /// The same for exactly `depth` steps, and only if it saves enough to be worth a build.
  std::optional<TileShape> choose(int depth) const;
  /// Whether the fields are so small that only a long run repays a build.
  bool saves_little() const;

  /// The depths that are worth trying.
  static constexpr std::array depths{2, 3, 4, 5, 6, 8, 12, 16};

 private:
  std::optional<TileShape> pinned_tile() const;
  std::optional<TileShape> if_faster(const std::vector<RatedTile>& tiles) const;

  StepGraph graph_;
  Context context_;
  CellStep step_{graph_, context_};
  mutable std::optional<TiledRuns> runs_;
  Stencils stencils_;
  bool depends_on_order_ = reduces_in_order(graph_);
  double sweep_cycles_ = 0;
  double sweep_bytes_ = 0;
};

}  // namespace heddle::detail
