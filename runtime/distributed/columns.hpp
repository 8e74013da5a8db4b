// Keeps a halo of one cell along x beside the window, in `Distribution::columns`. At the end of a
// row, each cell would cost a GPU an access to memory of its own: to fill it, to write that back,
// and to read it.
#pragma once

#include "runtime/distributed/fetch.hpp"
#include "runtime/distributed/local_graph.hpp"

namespace heddle::detail {

/// Whether some readings cross a face along x, and all of those can read columns. If only some did,
/// the windows would have halos there too.
bool can_use_columns(std::span<const SharedNode> nodes);

/// Takes from `needs` what lies in the grid's columns. Every rank calls this together.
void fetch_columns(const GridRef& grid, std::vector<Boxes>& needs, std::vector<Fetch>& fetches);

/// Null unless the rank reads any of the column on that side.
const Window* column_read_by(const SharedNode& node, const Reading& reading, std::size_t side,
                             int rank);

}  // namespace heddle::detail
