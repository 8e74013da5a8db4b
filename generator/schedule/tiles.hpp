// How a cascade is cut into overlapping tiles that stream along the last axis, and when each level
// computes which plane.
#pragma once

#include <algorithm>

#include "generator/schedule/tile_shape.hpp"
#include "generator/transform/cascade.hpp"

namespace heddle::detail {

/// The tiles along one axis of a plane.
struct TileAxis {
  TileAxis(const Cascade& cascade, int axis, std::int64_t tile_size, std::int64_t unit);

  /// False if the halo leaves nothing of a tile.
  bool is_possible() const { return count > 0; }
  /// The cells whose results a tile stores.
  Interval own_cells(std::int64_t tile) const;

  std::int64_t extent;
  bool wraps;
  Interval own;       // the cells that the tiles share out
  std::int64_t size;  // with the halo
  std::int64_t halo_before = 0;
  std::int64_t halo_after = 0;
  std::int64_t stride = 0;
  std::int64_t count = 0;
};

/// At time t, a level computes plane `t - lag`.
struct Timing {
  Timing(const Cascade& cascade, int phases, int prefetch);

  /// How many planes ago the source computed what a level reads.
  std::int64_t age(const Cascade& cascade, int level, const Cascade::Read& read) const {
    return lags[level] - read.offsets[cascade.stream_axis()] -
           lags[cascade.values[read.value].level];
  }

  std::vector<std::int64_t> lags;
  /// Items exchange values once in each phase, at its start. A level before the first has -1.
  std::vector<int> phase_of;
  int phase_count = 0;
  /// For each value, the greatest age at which it is read, or -1.
  std::vector<std::int64_t> oldest;
  /// A run of planes from z0 to z1 takes the times from `z0 + first` to `z1 + last`.
  std::int64_t first = INT64_MAX;
  std::int64_t last = INT64_MIN;

 private:
  void share_out_phases(const Cascade& cascade, int phases);
  void compute_early(const Cascade& cascade);
  void load_late(const Cascade& cascade, int prefetch);
};

/// Whether neighbours along x exchange by shuffles, for which a row of items must lie in one warp.
bool can_shuffle(const Target& target, int items_x);

/// The planes that each group takes, if a stream of `planes` is cut into about so many runs.
inline int march_of(std::int64_t planes, std::int64_t runs) {
  constexpr std::int64_t longest_march = 1 << 20;
  return static_cast<int>(std::min(ceil_div(planes, runs), longest_march));
}

struct Repairs;

struct TiledRun {
  Cascade cascade;
  TileShape shape;
  std::shared_ptr<Repairs> repairs = {};
};

struct Tiles {
  Tiles(const Cascade& of, const TileShape& tile, const Target& target);
  Tiles(const Repairs& around_points, const Target& target);

  std::int64_t runs() const { return ceil_div(cascade.wanted_planes().size(), shape.march); }
  std::int64_t groups() const { return x.count * y.count * runs(); }

  const Cascade& cascade;
  TileShape shape;
  TileAxis x;
  TileAxis y;  // of one cell, unless there are three axes
  Timing timing;
  bool shuffles;
  /// If set, it says where the tiles lie, and only the axes' sizes count.
  const Repairs* repairs = nullptr;
};

}  // namespace heddle::detail
