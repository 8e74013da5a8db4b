// Finds the runs of kernels in one step that are faster as one kernel of tiles: the stages of a
// Runge-Kutta step, say, or a flux and its divergence.
#pragma once

#include "generator/transform/tile_nodes.hpp"

namespace heddle::detail {

/// The model is rough, and sweeps are known to be good.
inline constexpr double tile_margin = 0.9;
/// For kernels that are bound by their arithmetic, which the model of sweeps knows no better.
inline constexpr double long_tile_margin = 0.95;

struct TiledRuns {
  std::vector<TiledSpan> spans;
  double saved_cycles = 0;
};

TiledRuns best_tiled_runs(const CellStep& step, const Context& context);

/// Whether kernels that move so much are quick beside the building of a tile.
inline bool moves_little(double bytes, const Target& target) {
  return bytes * target.memory_time < 16 << 20;
}

}  // namespace heddle::detail
