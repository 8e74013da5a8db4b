#pragma once

#include "elements/inventory.hpp"
#include "runtime/device_state.hpp"

namespace heddle::detail {

/// A grid's memory on a device.
struct Storage final : Residence {
  Storage(std::shared_ptr<DeviceState> on, BufferRef memory, bool recycled)
      : device(std::move(on)), buffer(std::move(memory)), is_recycled(recycled) {}
  ~Storage() override;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  std::shared_ptr<DeviceState> device;
  /// Touch it only under the device's lock: a swap or a second buffer replaces it.
  BufferRef buffer;
  bool is_recycled;
};

inline Storage& storage_of(const Grid& grid) { return static_cast<Storage&>(*grid.residence); }

/// The view itself; or, if its cells have several members, the widest words that divide them.
std::vector<ViewRef> words_of(const ViewRef& view);

/// Throws if the two are on different devices.
void check_same_device(const Grid& a, const Grid& b, Where where);
/// The one device of all the grids, or the best device if there is no grid.
std::shared_ptr<DeviceState> device_of(const Inventory& inventory, Where where);

}  // namespace heddle::detail
