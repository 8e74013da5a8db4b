// Predicts the registers and the cycles of a GPU's tiles.
#pragma once

#include "generator/lower/tiles/tile_kernel.hpp"
#include "generator/schedule/cascade_traits.hpp"
#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {

/// All that the prediction needs to know of one way to cut a cascade.
class GpuTileModel {
 public:
  /// The traits and the target must outlive it.
  GpuTileModel(const CascadeTraits& traits, const Tiles& tiles, const TileCost& cost,
               const Target& target);

  /// Its unrolling, inner loop, march and resident groups may be changed.
  TileShape shape;

  double registers(const gpu::TileRates& rates) const;
  /// The same with the target's margin, and what its compiler takes if it is not held to a limit.
  double registers_asked(const gpu::TileRates& rates) const;
  /// How many groups a unit holds at once, if each of their items takes so many registers.
  std::int64_t resident_groups(double registers) const;
  /// Of one launch.
  double cycles(const gpu::TileRates& rates) const;
  /// The march with which a unit gets so many groups.
  int march_for(std::int64_t groups_a_unit) const;

 private:
  double patch() const { return shape.width * shape.rows; }
  double instructions_a_turn(const gpu::TileRates& rates, double spilled_registers) const;
  double latency_of_a_turn(const gpu::TileRates& rates, double instructions) const;
  double traffic_cycles(const gpu::TileRates& rates, double visited_cells) const;

  const CascadeTraits* traits_;
  const Target* target_;
  TileCost cost_;
  std::int64_t items_;  // in whole wavefronts
  std::int64_t tiles_a_plane_, planes_;
  double idle_turns_, barriers_;
  bool only_shuffles_;
};

}  // namespace heddle::detail
