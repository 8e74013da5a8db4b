#include "generator/lower/fpga/streams.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

/// Reads that lie further apart would keep the pipeline idle for too long.
constexpr std::int64_t max_span = 16;
constexpr std::int64_t max_buffer_bytes = std::int64_t{256} << 10;

bool is_shift(const Access& access, int rank) {
  return access.keeps_axes(rank) && !access.grid->layout.is_blocked();
}

/// Only the first `axes` may differ.
bool join(Stream& stream, const Sweep::Load& tap, int axes) {
  Access moved = stream.taps.front().access;
  const Coordinates origins = tap.access.origins();
  Coordinates low = stream.low, high = stream.high;
  for (int axis = 0; axis < axes; ++axis) {
    moved.placement.axes[axis].origin = origins[axis];
    low[axis] = std::min(low[axis], origins[axis]);
    high[axis] = std::max(high[axis], origins[axis]);
    if (high[axis] - low[axis] > max_span) return false;
  }
  if (moved != tap.access) return false;
  stream.taps.push_back(tap);
  stream.low = low;
  stream.high = high;
  return true;
}

Streams streams_along(int axes, std::span<const Sweep::Load> taps, const Sweep& sweep, int width) {
  Streams streams;
  for (const Sweep::Load& tap : taps) {
    if (std::ranges::none_of(streams.all,
                             [&](Stream& stream) { return join(stream, tap, axes); })) {
      streams.all.push_back({{tap}, tap.access.origins(), tap.access.origins()});
    }
  }
  std::erase_if(streams.all, [](const Stream& stream) { return stream.low == stream.high; });
  for (Stream& stream : streams.all) {
    Access furthest = stream.taps.front().access;
    furthest.placement.axes[0].origin = stream.high[0];
    if (has_aligned_rows(furthest, width))
      stream.high[0] += floor_mod(-skew_of(furthest, width), width);
    for (int axis = 0; axis < sweep.rank; ++axis) {
      streams.lead[axis] = std::max(streams.lead[axis], stream.high[axis] - stream.low[axis]);
    }
  }
  streams.lead[0] = round_up(streams.lead[0], width);
  for (int axis = 0; axis < max_rank; ++axis)
    streams.extents[axis] = sweep.extents[axis] + streams.lead[axis];
  streams.extents[0] = round_up(streams.extents[0], width);
  return streams;
}

}  // namespace

std::int64_t Streams::delay(const Stream& stream, const Coordinates& origins) const {
  std::int64_t cells = 0;
  for (int axis = max_rank; axis-- > 0;)
    cells = cells * extents[axis] + stream.high[axis] - origins[axis];
  return cells;
}

Streams find_streams(const Sweep& sweep, int width, Callback<bool(const Access&)> may_buffer) {
  std::vector<Sweep::Load> taps = sweep.loads();
  std::erase_if(taps, [&](const Sweep::Load& tap) {
    return !is_shift(tap.access, sweep.rank) || !may_buffer(tap.access);
  });
  // If whole planes do not fit on the chip, each plane that is read gets a stream; and so for rows.
  for (int axes = sweep.rank;; --axes) {
    Streams streams = streams_along(axes, taps, sweep, width);
    std::int64_t bytes = 0;
    for (const Stream& stream : streams.all) {
      bytes +=
          streams.delay(stream, stream.low) * size_of(stream.taps.front().access.placement.type);
    }
    if (bytes <= max_buffer_bytes) return streams;
  }
}

}  // namespace heddle::detail
