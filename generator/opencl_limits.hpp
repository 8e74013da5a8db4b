// A limit on which the text of an OpenCL kernel and its launch must agree.
#pragma once

#include <cstdint>

namespace heddle::detail {

/// Drivers count a launch's items, groups and offsets in 32 bits, whatever their `size_t`, so one
/// with more items is split. Each part passes its first group along each axis, as three 64-bit
/// arguments after the plan's, which only a kernel that may need them declares.
inline constexpr std::int64_t opencl_max_items = 0x7fffffff;

}  // namespace heddle::detail
