// What one item does for a whole cascade: the updates of scalars, and the stores that need no
// field.
#pragma once

#include "generator/lower/tiles/tile_kernel.hpp"

namespace heddle::detail {

/// `totals` has the value of each of the cascade's.
void run_tail(Builder& builder, KernelOperands& operands, TileTerms& terms, const Cascade& cascade,
              const Values& totals);

/// For a cascade with totals: combines the partial results of its groups, and then runs its tail.
Kernel lower_tile_tail(const Cascade& cascade, const TileBuffers& buffers, const Context& context);

}  // namespace heddle::detail
