#pragma once

#include "runtime/device/device_state.hpp"

namespace heddle::detail {

/// Copies a whole buffer, unless one of the device's gates is closed. It needs the lock.
void copy_behind_gates(DeviceState& device, const BufferRef& from, const BufferRef& to);

}  // namespace heddle::detail
