// Copies of cells that lie on this rank.
#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "runtime/device/queues.hpp"

namespace heddle::detail {

/// Queues the transfer, whose pieces it fills in, and returns where the host's part in it ends.
MarkerRef queue_transfer(const ViewRef& view, Transfer transfer, Where where);
/// Runs or records a copy of whole cells.
void copy_cells(const ViewRef& from, const ViewRef& to, Where where);

}  // namespace heddle::detail
