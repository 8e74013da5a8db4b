#pragma once

#include "runtime/io/solids/rays.hpp"

namespace heddle::detail::solids {

/// 1 for each cell whose centre is in a body, and for those nearest to a wall or a wire that passes
/// between the centres. `rays` holds those of each axis.
std::vector<std::uint8_t> fill_cells(const Bodies& bodies, const Extents& shape,
                                     std::span<const std::vector<Ray>> rays);

}  // namespace heddle::detail::solids
