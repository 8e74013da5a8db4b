// Predicts how long a step takes, in the device's cycles, so that a tile is chosen with no trial
// run.
#pragma once

#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

struct RatedTile {
  TileShape shape;
  double cycles_per_step = 0;
};

/// For each way to split a plane among items, the best tile that the options allow; best first.
std::vector<RatedTile> rate_tiles(const Cascade& cascade, const Context& context);

/// Why the device cannot run the tile, with the limit; or empty.
std::string tile_problem(const Cascade& cascade, const TileShape& shape, const Target& target);

/// The vector width of a tile if no option pins it.
int natural_tile_width(const Cascade& cascade, const Target& target);

}  // namespace heddle::detail
