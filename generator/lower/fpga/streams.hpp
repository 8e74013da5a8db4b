// Sorts a sweep's reads into streams: reads of one version that differ only by a small shift, and
// so can share one line buffer.
//
// The pipeline visits the sweep's positions after a `lead` of idle ones along each axis, in which
// the buffers fill. At step t it works on position t - lead, and a stream takes in the cell that
// its furthest read needs. Beyond a face that is the cell which the boundary rule names, so every
// read finds its value at a fixed place in the buffer.
#pragma once

#include "generator/schedule/sweep.hpp"

namespace heddle::detail {

struct Stream {
  std::vector<Sweep::Load> taps;
  /// The least and greatest origins, along each axis.
  Coordinates low{};
  Coordinates high{};
};

struct Streams {
  std::vector<Stream> all;
  Coordinates lead{};
  /// The steps' extents, which count cells. Along x they are a multiple of the width.
  Coordinates extents{1, 1, 1, 1};

  /// How many cells have come in since the one that a read with these origins needs.
  std::int64_t delay(const Stream& stream, const Coordinates& origins) const;
};

/// `may_buffer` says whether the kernel leaves an access's memory unchanged.
Streams find_streams(const Sweep& sweep, int width, Callback<bool(const Access&)> may_buffer);

}  // namespace heddle::detail
