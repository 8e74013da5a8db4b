// What happens around any work on grids, for those whose values the user's code also reaches.
#pragma once

#include "runtime/memory/storage.hpp"

namespace heddle::detail {

/// Brings the host's newer values to the device, calls `work`, and leaves each grid's values in the
/// memory where the user expects them. It needs the device's lock. What `user` has unsettled stays
/// so.
void use_grids(DeviceState& device, std::span<const Inventory::Entry> grids, Callback<void()> work,
               const void* user = nullptr);

inline void use_grid(const GridRef& grid, bool writes, Callback<void()> work) {
  const Inventory::Entry entry{grid, writes};
  use_grids(*storage_of(*grid).device, {&entry, 1}, work);
}

/// The same for work that touches only the view's cells.
void use_view(const View& view, bool writes, Callback<void()> work);

}  // namespace heddle::detail
