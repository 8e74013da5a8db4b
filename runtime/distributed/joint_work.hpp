// Work that each rank does on arrays of its own, as a statement among the others. Every rank calls
// each function together.
#pragma once

#include <functional>

#include "elements/statement.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

/// Runs or records it. `work` is called at each run, under `LocalFields`, and may wait and talk to
/// the other ranks. It writes at least one grid.
void submit_joint_work(std::function<void()> work, std::vector<ViewRef> reads,
                       std::vector<ViewRef> writes, Where where);

/// This rank's box of a distributed field, which counts as changed from now on.
ViewRef own_cells_to_write(const ViewRef& field);

/// Gives each rank its parcel. Returns those for this one, one after another in the ranks' order.
std::string deliver(Ranks& ranks, std::span<const std::string_view> parcels);
/// The same, and it counts as traffic.
std::string send_for_statement(Ranks& ranks, std::span<const std::string> parcels);

}  // namespace heddle::detail
