#include "generator/schedule/tiles.hpp"
#include "generator/schedule/repairs.hpp"

#include <algorithm>

namespace heddle::detail {

TileAxis::TileAxis(const Cascade& cascade, int axis, std::int64_t tile_size, std::int64_t unit)
    : extent(cascade.domain[axis]), wraps(cascade.wraps[axis]), own{0, extent}, size(tile_size) {
  if (wraps) own = {cascade.wanted[axis].begin / unit * unit, cascade.wanted[axis].end};
  if (wraps || size < extent) {
    halo_before = round_up(cascade.halo_before[axis], unit);
    halo_after = round_up(cascade.halo_after[axis], unit);
  }
  stride = size - halo_before - halo_after;
  // Where the domain ends, the first and last tile need no outer halo.
  const std::int64_t covered = wraps ? own.size() : extent - halo_before - halo_after;
  if (stride > 0) count = std::max<std::int64_t>(ceil_div(covered, stride), 1);
}

Interval TileAxis::own_cells(std::int64_t tile) const {
  const std::int64_t begin = tile * stride + (wraps ? own.begin : halo_before);
  return {tile == 0 ? own.begin : begin, tile == count - 1 ? own.end : begin + stride};
}

Timing::Timing(const Cascade& cascade, int phases, int prefetch)
    : lags(cascade.levels.size()), oldest(cascade.values.size(), -1) {
  share_out_phases(cascade, phases);
  compute_early(cascade);
  load_late(cascade, prefetch);
  const int axis = cascade.stream_axis();
  for (int level = 0; level < std::ssize(lags); ++level) {
    first = std::min(first, lags[level] - cascade.levels[level].halo_before[axis]);
    last = std::max(last, lags[level] + cascade.levels[level].halo_after[axis]);
    for (const Cascade::Read& read : cascade.levels[level].reads)
      oldest[read.value] = std::max(oldest[read.value], age(cascade, level, read));
  }
}

void Timing::share_out_phases(const Cascade& cascade, int phases) {
  const auto exchanges = [&](const Cascade::Level& level) {
    return std::ranges::any_of(level.reads, [&](auto& read) { return cascade.is_sideways(read); });
  };
  const auto exchanging = static_cast<int>(std::ranges::count_if(cascade.levels, exchanges));
  phase_count = std::min(phases, exchanging);
  for (int seen = 0, phase = -1; const Cascade::Level& level : cascade.levels) {
    if (exchanges(level)) phase = seen++ * phase_count / exchanging;
    phase_of.push_back(phase);
  }
}

void Timing::compute_early(const Cascade& cascade) {
  for (int level = 0; level < std::ssize(lags); ++level) {
    std::optional<std::int64_t> lag;
    for (const Cascade::Read& read : cascade.levels[level].reads) {
      const int source = cascade.values[read.value].level;
      if (cascade.levels[source].is_load) continue;
      std::int64_t earliest = lags[source] + read.offsets[cascade.stream_axis()];
      // What a neighbour computes in this phase is exchanged only in the next turn.
      if (cascade.is_sideways(read) && phase_of[source] == phase_of[level]) ++earliest;
      lag = std::max(lag.value_or(earliest), earliest);
    }
    lags[level] = lag.value_or(0);
  }
}

void Timing::load_late(const Cascade& cascade, int prefetch) {
  std::vector<bool> is_placed(lags.size());
  for (int level = 0; level < std::ssize(lags); ++level) {
    for (const Cascade::Read& read : cascade.levels[level].reads) {
      const int source = cascade.values[read.value].level;
      if (!cascade.levels[source].is_load) continue;
      const std::int64_t latest = lags[level] - read.offsets[cascade.stream_axis()] - prefetch;
      lags[source] = is_placed[source] ? std::min(lags[source], latest) : latest;
      is_placed[source] = true;
    }
  }
}

bool can_shuffle(const Target& target, int items_x) {
  return target.has_shuffles() && cuda_warp_size % items_x == 0;
}

Tiles::Tiles(const Cascade& of, const TileShape& tile, const Target& target)
    : cascade(of),
      shape(tile),
      x(of, 0, std::int64_t{tile.items_x} * tile.width, tile.width),
      y(of, of.domain.rank == 3 ? 1 : 3, std::int64_t{tile.items_y} * tile.rows, 1),
      timing(of, tile.phases, tile.prefetch),
      shuffles(can_shuffle(target, tile.items_x)) {}

Tiles::Tiles(const Repairs& around_points, const Target& target)
    : Tiles(around_points.cascade, around_points.shape, target) {
  repairs = &around_points;
}

}  // namespace heddle::detail
