// How an algorithm spreads over a device: as tiles that wide groups share, or as long chunks that
// single work-items walk.
#pragma once

#include "generator/target.hpp"
#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

inline constexpr std::int64_t wide_group = 256;

/// What an algorithm goes by when it records its kernels. All ranks must record the same, so they
/// agree on its architecture, its units, and the limits of a group of one row.
const Target& common_target(const Device& device);
/// Whether the device is a GPU that has room for such groups and their local arrays.
bool prefers_tiles(const Device& device);
std::int64_t compute_units(const Device& device);
/// How many work-items should share a serial walk over `count` elements.
std::int64_t walkers(const Device& device, std::int64_t count);

/// A type for counts of up to `count`.
inline Type counter_type(std::int64_t count) { return count >> 31 == 0 ? Type::u32 : Type::u64; }

}  // namespace heddle::detail::algorithms
