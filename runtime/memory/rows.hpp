// A view's memory in the terms that drivers copy in.
#pragma once

#include "elements/grid.hpp"
#include "runtime/backends/backend.hpp"

namespace heddle::detail {

/// The view as a few runs of evenly spaced rows, in the host's order; or none, if a kernel would
/// gather it faster.
std::vector<Rows> rows_to_transfer(const View& view);

/// All the cells of a grid that is not blocked, and nothing between them.
std::vector<Rows> rows_of_grid(const GridRef& grid);

}  // namespace heddle::detail
