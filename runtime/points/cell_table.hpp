// The table of a list of cells; see `CellLookup`.
#pragma once

#include "elements/handover.hpp"

namespace heddle::detail::points {

using CellTable = std::vector<std::int32_t>;

CellTable coordinates_of(std::span<const Coordinates> cells, int rank);

/// Appends what a tile needs to find the cells, which are all different, and in the order of a
/// dense field. They have at most 3 axes.
CellLookup add_lookup(CellTable& table, std::span<const Coordinates> cells, int rank);

}  // namespace heddle::detail::points
