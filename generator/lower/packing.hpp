// Copies many small views to or from places in buffers, where their cells lie with no gaps. One
// launch takes them all, since most are too small to fill a device or to pay for a launch.
#pragma once

#include <span>

#include "generator/ir/kernel.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

/// Each place in a buffer is a multiple of this.
inline constexpr std::int64_t packing_alignment = 128;

struct PackedView {
  const View* view = nullptr;
  int slot = 0;  // of its grid
  int packed_slot = 0;
  std::int64_t first_byte = 0;
};

/// One kernel, unless the device allows too few arguments.
std::vector<Kernel> lower_packing(std::span<const PackedView> views, bool packs,
                                  const Target& target);

}  // namespace heddle::detail
