// Drivers tear themselves down in static destructors, in an order that nobody controls.
#pragma once

#include <memory>

namespace heddle::detail {

class DeviceState;

/// True once the process has begun to exit, when a driver may no longer be called.
bool is_exiting();

/// Makes this thread finish the device's queue when it ends. A driver that is still compiling or
/// running a kernel when its own static objects are destroyed crashes.
void finish_when_thread_ends(const std::shared_ptr<DeviceState>& device);

}  // namespace heddle::detail
