// Where the rows of cells along an axis pass through bodies. Corners are rounded to fixed point, so
// that the test of a ray against an edge is exact and no ray slips between two triangles.
#pragma once

#include "runtime/io/solids/bodies.hpp"

namespace heddle::detail::solids {

inline constexpr int fraction_bits = 10, units_per_cell = 1 << fraction_bits;
/// How many cells a corner may lie from the origin. Products of differences then fit 64 bits.
inline constexpr int reach = 1 << 19;

using Extents = std::array<std::int64_t, 3>;

/// Where a ray enters or leaves a body.
struct Passage {
  std::int32_t depth;  // in units
  std::uint32_t body;
  const Face* face;  // null for a lid
  bool enters;
};

struct Ray {
  std::int64_t first_cell;  // counted with x fastest
  /// It passed through a hole in a body, so that inside and outside are unknown.
  bool leaks;
  std::vector<Passage> passages;  // by depth, also beyond the grid
};

/// The rays along `axis` that meet a body.
std::vector<Ray> cast_rays(const Bodies& bodies, const Extents& shape, int axis);

inline std::int64_t stride_of(const Extents& shape, int axis) {
  return Extents{1, shape[0], shape[0] * shape[1]}[axis];
}

}  // namespace heddle::detail::solids
