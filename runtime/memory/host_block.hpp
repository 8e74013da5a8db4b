// The memory behind a HostArray, and the work that is queued on it.
#pragma once

#include <heddle/runtime/host_array.hpp>

#include "runtime/device/device_state.hpp"

namespace heddle::detail {

struct HostBlock {
  HostBlock(std::shared_ptr<DeviceState> on, std::shared_ptr<void> start, std::int64_t cells,
            std::int64_t bytes_each)
      : device(std::move(on)), memory(std::move(start)), count(cells), cell_bytes(bytes_each) {}

  /// What must end before something reads the block, or writes it.
  std::vector<MarkerRef> predecessors(bool writes);
  /// Notes work that was queued after its predecessors.
  void record(MarkerRef end, bool writes);

  std::shared_ptr<DeviceState> device;
  std::shared_ptr<void> memory;
  std::int64_t count;
  std::int64_t cell_bytes;

 private:
  std::mutex mutex_;
  MarkerRef writer_;
  std::vector<MarkerRef> readers_;
};

/// Calls `allocate` under the device's lock, and adds the user's line to its error.
std::shared_ptr<void> host_memory(DeviceState& device, Callback<std::shared_ptr<void>()> allocate,
                                  Where where);

/// Throws if the handle has been moved from.
HostBlock& live_block(const HostRef& block);

}  // namespace heddle::detail
