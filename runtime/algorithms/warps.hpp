// What the 32 items of a CUDA warp can do together, without local memory or a barrier. All of it
// belongs under `with_warps`, in code that every item of the group reaches.
#pragma once

#include "generator/target.hpp"
#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

inline constexpr std::int64_t warp_size = cuda_warp_size;

/// Records both. The kernel gets `fast` where it is printed as CUDA with one item to a thread, in
/// groups of whole warps, and `portable` elsewhere.
void with_warps(std::int64_t group_size, Callback<void()> fast, Callback<void()> portable);

/// The value of the item that is `by` before this one in its warp, or else its own.
Value from_earlier_lane(const Value& value, int by);
/// The value of the item whose place in the warp differs in these bits.
Value from_other_lane(const Value& value, int bits);

}  // namespace heddle::detail::algorithms
