// Limits of every CUDA device, on which the text of a kernel and its launch must agree.
#pragma once

#include <array>
#include <cstdint>

namespace heddle::detail {

/// A launch with more along y or z is split. Each part passes its first group along both, as two
/// 64-bit arguments after the plan's, which only a kernel that needs them declares.
inline constexpr std::array<std::int64_t, 3> cuda_max_groups{0x7fffffff, 65535, 65535};
/// A kernel with more local memory gets all of it from its launch.
inline constexpr std::int64_t cuda_static_local_bytes = std::int64_t{48} << 10;
/// The items that one shuffle spans.
inline constexpr int cuda_warp_size = 32;

}  // namespace heddle::detail
