#pragma once

#include <span>

#include "elements/grid.hpp"

namespace heddle::detail {

/// Says where a cell's members lie, since ranks that write a field may differ in the bytes between.
void mark_members(const Grid& grid, std::span<const ViewRef> members);

}  // namespace heddle::detail
