#include "runtime/memory/grid_use.hpp"

#include <algorithm>
#include <utility>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

using Grids = std::span<const Inventory::Entry>;

void check_usable(const Grid& grid, bool writes) {
  const GridStorage& storage = storage_of(grid);
  if (storage.is_edited_on_host || (writes && storage.host_readers > 0)) {
    fail("{} is open in a HostView: use it after that function has returned", describe(grid));
  }
  if (writes && storage.is_read_only) {
    fail("{} cannot be written: it was adopted with {}", describe(grid),
         storage.memory_owner ? "Access::read_only" : "CL_MEM_READ_ONLY");
  }
}

/// Two fields in the same memory would escape "read before write".
void check_aliases(const Inventory::Entry& entry, Grids grids) {
  for (const std::weak_ptr<Grid>& alias : storage_of(*entry.grid).aliases) {
    const auto other = std::ranges::find(grids, alias.lock(), &Inventory::Entry::grid);
    if (other != grids.end() && (entry.written || other->written)) {
      fail(
          "{} and {} lie in the same memory, so neither can be written where both are used: use "
          "one and its views, or a clone()",
          describe(*entry.grid), describe(*other->grid));
    }
  }
}

/// Returns whether other queues may use any of the grids.
bool follow_other_users(DeviceState& device, Grids grids) {
  const auto has_user = [](const auto& entry) {
    return storage_of(*entry.grid).other_user.has_value();
  };
  if (std::ranges::none_of(grids, has_user)) return false;
  for (const auto& entry : grids) {
    auto& user = storage_of(*entry.grid).other_user;
    if (user && user->expired()) user.reset();
  }
  device.backend().follow_all_queues();
  return true;
}

void settle(Grid& grid) {
  GridStorage& storage = storage_of(grid);
  const std::uint64_t edited_at = grid.changed_at;
  std::function<void()> repair = std::exchange(storage.settle, {});
  // It changes no value, so it disturbs no reader.
  const int readers = std::exchange(storage.host_readers, 0);
  try {
    repair();
  } catch (...) {
    storage.settle = std::move(repair);
    storage.host_readers = readers;
    throw;
  }
  storage.host_readers = readers;
  grid.changed_at = edited_at;
}

/// A driver may keep its own copy of the user's memory. Where it does not, this moves nothing.
MarkerRef mirror_host_cells(DeviceState& device, const GridStorage& storage, Queue direction) {
  const Rows all{0, storage.home->bytes()};
  return device.queues().transfer_in_order(*storage.home,
                                           {direction, {&all, 1}, storage.host_cells});
}

/// Swaps and second buffers move buffers about, so one grid's home may hold another's values.
void bring_home(DeviceState& device, Grids grids) {
  for (const auto& entry : grids) {
    GridStorage& storage = storage_of(*entry.grid);
    if (!storage.buffer->shared_cells || storage.buffer == storage.home) continue;
    BufferRef own = device.borrow(storage.buffer->bytes());
    try {
      device.copy(*storage.buffer, *own);
    } catch (...) {
      device.release(std::move(own), true);
      throw;
    }
    storage.buffer = std::move(own);
  }
  MarkerRef last;
  for (const auto& entry : grids) {
    GridStorage& storage = storage_of(*entry.grid);
    if (storage.home && storage.buffer != storage.home) {
      device.copy(*storage.buffer, *storage.home);
      device.release(std::exchange(storage.buffer, storage.home), true);
    }
    if (storage.host_cells == nullptr) continue;
    last = entry.written ? mirror_host_cells(device, storage, Queue::download)
                         : device.queues().mark_compute();
  }
  // The user may touch host memory as soon as the call returns.
  if (last) last->wait();
}

}  // namespace

void use_grids(DeviceState& device, Grids grids, Callback<void()> work, const void* user) {
  bool has_homes = false;
  for (const auto& entry : grids) {
    check_usable(*entry.grid, entry.written);
    check_aliases(entry, grids);
    has_homes = has_homes || storage_of(*entry.grid).home;
  }
  const bool has_other_users = has_homes && follow_other_users(device, grids);
  const auto hand_back = [&] {
    if (has_homes) bring_home(device, grids);
    if (has_other_users) device.backend().lead_all_queues();
  };
  for (const auto& [grid, written, is_private] : grids) {
    GridStorage& storage = storage_of(*grid);
    storage.unread_samples.clear();
    if (storage.settle && (user == nullptr || storage.unsettled_by != user)) settle(*grid);
    if (storage.host_cells != nullptr) mirror_host_cells(device, storage, Queue::upload);
    if (written) mark_changed(*grid);
  }
  try {
    work();
  } catch (...) {
    hand_back();
    throw;
  }
  hand_back();
  device.queues().end_run();
}

void use_view(const View& view, bool writes, Callback<void()> work) {
  UnreadSamples& unread = storage_of(*view.grid).unread_samples;
  UnreadSamples elsewhere = unread;
  elsewhere.remove(view);
  use_grid(view.grid, writes, work);
  unread = std::move(elsewhere);
}

}  // namespace heddle::detail
