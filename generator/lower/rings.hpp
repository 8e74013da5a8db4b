// The kernel that copies each block's neighbours into its ring.
#pragma once

#include <span>

#include "generator/lower/operands.hpp"

namespace heddle::detail {

/// The accesses share their blocks. Beyond the ends of a row, each one's folds say what to copy.
Kernel lower_ring_refresh(std::span<const Access> accesses, const Slots& slots,
                          const Context& context);

}  // namespace heddle::detail
