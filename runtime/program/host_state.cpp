#include "runtime/program/host_state.hpp"

#include <algorithm>

namespace heddle::detail {

HostState::HostState(const PreparedRun& body, bool is_displaced)
    : device_(*body.plans->device()), is_displaced_(is_displaced) {
  const auto& grids = body.plans->inventory().grids;
  holdings_.reserve(grids.size());
  for (const auto& [grid, written, is_private] : grids) {
    if (written) holdings_.push_back({&storage_of(*grid), storage_of(*grid).buffer, is_private});
  }
  add_counts(body);
}

void HostState::add_counts(const PreparedRun& run) {
  counts_.emplace_back(run.count, *run.count);
  for (std::int64_t* count : run.inlined_counts) counts_.emplace_back(count, *count);
  for (const PreparedRun& callee : run.callees) add_counts(callee);
}

bool HostState::has(const BufferRef& buffer) const {
  return std::ranges::count(holdings_, buffer, &Holding::buffer) > 0;
}

void HostState::reclaim_buffers() const {
  for (const Holding& holding : holdings_) {
    const auto has_it = [&](const Holding& each) { return each.storage->buffer == holding.buffer; };
    if (!has_it(holding) && std::ranges::none_of(holdings_, has_it))
      device_.reclaim(holding.buffer);
  }
}

void HostState::give_back(const Holding& holding) const {
  if (holding.storage->buffer == holding.buffer) return;
  BufferRef other = std::exchange(holding.storage->buffer, holding.buffer);
  if (!has(other)) device_.release(std::move(other), true);
}

bool HostState::restore() const {
  reclaim_buffers();
  for (const Holding& holding : holdings_) give_back(holding);
  for (const auto& [count, value] : counts_) *count = value;
  return is_displaced_;
}

void HostState::move_values_back(Callback<void(const BufferRef&, const BufferRef&)> copy) const {
  reclaim_buffers();
  std::vector<const Holding*> moved;
  for (const Holding& holding : holdings_) {
    if (holding.storage->buffer != holding.buffer) moved.push_back(&holding);
  }
  const auto has_free_buffer = [&](const Holding* holding) {
    return std::ranges::none_of(
        moved, [&](const Holding* each) { return each->storage->buffer == holding->buffer; });
  };
  while (!moved.empty()) {
    const auto next = std::ranges::find_if(moved, has_free_buffer);
    if (next == moved.end()) {  // they have been swapped
      BufferRef& buffer = moved.front()->storage->buffer;
      BufferRef third = device_.borrow(buffer->bytes());
      copy(buffer, third);
      buffer = std::move(third);
      continue;
    }
    if (!(*next)->is_private) copy((*next)->storage->buffer, (*next)->buffer);
    give_back(**next);
    moved.erase(next);
  }
}

}  // namespace heddle::detail
