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

/// Gives each of these ranks its number, and returns theirs. The numbers are by rank, and those of
/// the rest stay. The ranks must have just met.
std::vector<std::int64_t> trade_numbers(Ranks& ranks, std::span<const int> peers,
                                        std::vector<std::int64_t> numbers);

/// Gives each rank its parcel. Returns those for this one, one after another in the ranks' order.
std::string deliver(Ranks& ranks, std::span<const std::string_view> parcels);

/// An array of this rank's own, which has so many cells for or from each rank, in their order.
struct Consignment {
  ViewRef cells;
  std::vector<std::int64_t> counts;
};

/// From device to device, as traffic. `most` is the same on all ranks, and no count exceeds it.
void trade_cells(Ranks& ranks, const Consignment& out, const Consignment& in, std::int64_t most);

}  // namespace heddle::detail
