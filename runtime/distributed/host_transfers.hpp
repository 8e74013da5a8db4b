// Cells of a distributed field, between the ranks' devices and their hosts. Every rank calls each
// function together.
#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "runtime/distributed/boxes.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

/// Null unless the view's device is distributed.
Ranks* ranks_of(const ViewRef& view);
/// For each rank, the cells of the view that it owns. Rank 0 owns all of one that is not split.
Boxes owned_parts(const ViewRef& view, const Ranks& ranks);

/// Gives each rank the cells of its box of `wanted`, densely.
void read_boxes(const ViewRef& view, const Boxes& wanted, void* cells, Where where = {});
/// This rank's own cells of a distributed view, or all of any other.
Box held_part(const ViewRef& view);
/// These two deal in those cells, densely.
void read_held(const ViewRef& view, void* cells, Where where);
void write_held(const ViewRef& view, const void* cells, Where where);

}  // namespace heddle::detail
