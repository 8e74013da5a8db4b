// Where a rank holds the cells that its items touch: in the grid's own window, or in another.
// Either may go on round the ends of an axis, whatever the grid's rules are.
#pragma once

#include "runtime/distributed/item_shares.hpp"

namespace heddle::detail {

/// What the grid's own window needs, if that can hold them.
std::optional<Halo> halo_for(const Grid& grid, const GridShare& share);

/// For each rank, a box that holds them. If `is_coarse`, similar cells get the same box, and so
/// need no kernel of their own.
Boxes boxes_around(const Grid& grid, const GridShare& share, bool is_coarse);

/// The cells as they lie in a window, where those beyond its faces are a turn nearer.
Boxes turned_into(const Box& window, const Boxes& cells, const Shape& grid);

}  // namespace heddle::detail
