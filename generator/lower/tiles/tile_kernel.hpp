// What the tiles of a GPU and of a CPU have in common: their place, a level's arithmetic, and the
// loads and stores of memory.
#pragma once

#include "generator/lower/checks/reporter.hpp"
#include "generator/lower/vector_access.hpp"
#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

class TileKernel {
 protected:
  /// One tile's cells along an axis. Each end is excluded.
  struct Stretch {
    Value start = no_value;  // of the halo
    Value own_begin = no_value;
    Value own_end = no_value;
  };
  using ValueSource = Callback<Value(const Cascade::Read&)>;

  /// With `by_lane`, a choice by coordinates is made for each lane, so that the lanes which cannot
  /// meet an edge make none.
  TileKernel(const Tiles& tiles, const Slots& slots, const Context& context, bool by_lane);

  /// The level's values for the vector at these coordinates, which may lie beyond the domain.
  Values compute(const Cascade::Level& level, Value x, Value y, Value z, ValueSource source);
  /// Stores those of them that are results, if the tile owns the cells.
  void store(const Cascade::Level& level, const Values& values, Value x, Value y, Value z);
  /// Given `restrict`, NVIDIA's assembler saves registers by sinking a load that runs ahead to its
  /// first use, where every item then waits for it.
  void keep_loads_ahead();
  /// Ends the kernel. One item stores the scalars.
  Kernel finish(Value is_first_item, std::int64_t group_size);

  const Tiles& tiles_;
  const Cascade& cascade_;
  const TileShape& shape_;
  Builder b_;
  Stretch x_, y_, z_;

 private:
  /// A vector's place inside the domain.
  struct Cursor {
    Position position{};
    /// If the vector may wrap round in its middle, the coordinate of each lane.
    Values lanes = {};
  };

  Stretch stretch_of(const TileAxis& axis, int dimension, const char* name);
  Value into_domain(Value coordinate, int axis, std::int64_t unit);
  Cursor cursor_at(Value x, Value y, Value z);
  Value load(const Access& input, const Cursor& cursor);
  Value lane_x(const Cursor& cursor, int lane);
  void evaluate(std::span<const TermId> terms, const Cursor& cursor, ValueSource source);
  Value evaluate(TermId id, const Cursor& cursor, ValueSource source);
  Value choose_by_lane(const Term& select);
  Value owns(Value x, Value y, Value z);
  void report(const Cascade::StepCheck& check, Value x, Value y, Value z);

  KernelOperands operands_;
  Reporter reporter_;
  Schedule vectors_, elements_;
  VectorAccess vector_access_, element_access_;
  bool by_lane_;
  Values values_;
  /// For the terms that depend on x and on no data, each lane's value.
  std::vector<Values> lanes_;
};

Kernel lower_gpu_tiles(const Tiles& tiles, const Slots& slots, const Context& context);
Kernel lower_cpu_tiles(const Tiles& tiles, const Slots& slots, const Context& context);

/// What a tile takes: local memory for a group, and registers of four bytes for an item's planes.
struct TileCost {
  std::int64_t local_bytes = 0;
  std::int64_t registers = 0;
  /// Loads and stores of local memory for an item's plane, in words of four bytes.
  std::int64_t exchanged_words = 0;
};
TileCost gpu_tile_cost(const Tiles& tiles);
TileCost cpu_tile_cost(const Tiles& tiles);

}  // namespace heddle::detail
