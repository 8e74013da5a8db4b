// Predicts how long a step takes, in the device's cycles, so that a tile is chosen with no trial
// run.
#pragma once

#include <cmath>
#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

struct RatedTile {
  TileShape shape;
  double cycles_per_step = 0;
  double of_repairs = 0;  // among those
};

/// Whether to give every loop of a GPU's tile, or only the best for each way to split a plane.
enum class Variants : std::uint8_t { best, all };

/// The tiles of so many steps that the options allow, best first. There are none if it is plain
/// that a step takes more than `most_cycles`.
std::vector<RatedTile> rate_tiles(const Stencils& stencils, int steps, const Context& context,
                                  Variants variants = Variants::best,
                                  double most_cycles = HUGE_VAL);

/// Why the device cannot run the tile, with the limit; or empty.
std::string tile_problem(const Cascade& cascade, const TileShape& shape, const Target& target);

}  // namespace heddle::detail
