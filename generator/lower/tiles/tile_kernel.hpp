// What the tiles of a GPU and of a CPU have in common: their place, the parts of a level, and what
// they leave in memory.
#pragma once

#include "generator/lower/accumulator.hpp"
#include "generator/lower/group_order.hpp"
#include "generator/lower/tiles/tile_terms.hpp"
#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

/// Where a tile's kernels find and leave their values.
struct TileBuffers {
  const Slots& slots;
  /// For each total, a row with a place for each group.
  std::span<const Access> partials;
};

class TileKernel {
 protected:
  /// One tile's cells along an axis. Each end is excluded.
  struct Stretch {
    Value start = no_value;  // of the halo
    Value own_begin = no_value;
    Value own_end = no_value;
  };
  using ValueSource = Callback<Value(const Cascade::Read&, int row)>;
  using ValueSink = Callback<void(const Values&, int row)>;

  TileKernel(const Tiles& tiles, const TileBuffers& buffers, const Context& context);

  /// Computes the level for the vectors at `x` in so many rows from `y` on, which may lie beyond
  /// the domain. It gives each row's values to `sink`, and stores those that are results.
  void compute(const Cascade::Level& level, Value x, Value y, Value z, int rows, ValueSource source,
               ValueSink sink);
  /// Given `restrict`, NVIDIA's assembler saves registers by sinking a load that runs ahead to its
  /// first use, where every item then waits for it.
  void keep_loads_ahead();
  /// Ends the kernel.
  Kernel finish(Value item, std::int64_t group_size);

  const Tiles& tiles_;
  const Cascade& cascade_;
  const TileShape& shape_;
  Builder b_;
  Stretch x_, y_, z_;
  /// The guards that few rows of the domain meet. Code for the other rows can leave their parts
  /// out.
  std::vector<Box> rare_guards_;
  bool skips_rare_parts_ = false;

 private:
  struct Patch {
    Value x, y, z;
    int rows;
    ValueSource source;
  };

  void place_side_by_side(const Coordinates& rim);
  void place_at_points(const Repairs& repairs);
  Kernel finish_repairs(const Repairs& repairs, std::int64_t group_size);
  Stretch stretch_of(const TileAxis& axis, int dimension, const char* name);
  Value owns_row(Value x, Value y);
  Value owns(Value x, Value y, Value z);
  /// The lanes that lie before the end of the domain's rows.
  Value is_in_row(Value x);
  void evaluate(std::span<const TermId> terms, const Patch& patch, int row);
  /// Evaluates the terms in each row, does what the part does there, and calls `then`.
  void run_part(const Cascade::Part& part, std::span<const TermId> terms, const Patch& patch,
                Callback<void(int row)> then);
  void run_guarded_part(const Cascade::Part& part, const Cascade::Level& level, const Patch& patch);
  /// The results that lie within the part's guard; or with no guard, the rest of its level's.
  void store(const Cascade::Part& part, const Cascade::Level& level, Value x, Value y, Value z);
  void store_partials(Value item, std::int64_t group_size);

  bool on_gpu_;
  std::span<const Access> partials_;
  KernelOperands operands_;
  TileTerms terms_;
  std::vector<Accumulator> accumulators_;
  std::optional<GroupOrder> groups_;  // unless they lie at points
};

Kernel lower_gpu_tiles(const Tiles& tiles, const TileBuffers& buffers, const Context& context);
Kernel lower_cpu_tiles(const Tiles& tiles, const TileBuffers& buffers, const Context& context);

/// What a tile takes: local memory for a group, and registers of four bytes for an item's planes.
struct TileCost {
  std::int64_t local_bytes = 0;
  std::int64_t registers = 0;
  /// Loads and stores of local memory for an item's plane, in words of four bytes.
  std::int64_t exchanged_words = 0;
};
TileCost gpu_tile_cost(const Tiles& tiles);
TileCost cpu_tile_cost(const Tiles& tiles);
/// As in a `LaunchStep`, for a GPU.
std::int64_t tolerated_spill_of(const Tiles& tiles);

}  // namespace heddle::detail
