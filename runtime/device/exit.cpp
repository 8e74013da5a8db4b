#include "runtime/device/exit.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <heddle/elements/error.hpp>
#include <thread>

#include "runtime/device/device_state.hpp"

namespace heddle::detail {
namespace {

std::atomic<bool> exiting = false;
thread_local bool thread_has_ended = false;
const std::thread::id loading_thread = std::this_thread::get_id();

int notice_exit() {
  return std::atexit([] { exiting = true; });
}

/// The exiting thread's thread-local objects are destroyed before any static one.
struct UsedDevices {
  UsedDevices() = default;
  UsedDevices(const UsedDevices&) = delete;
  UsedDevices& operator=(const UsedDevices&) = delete;
  ~UsedDevices() {
    thread_has_ended = true;
    for (const auto& used : devices) {
      if (const auto device = used.lock()) device->finish();
    }
    // Get ahead of every static object too: the driver's thread-local state is about to go.
    if (std::this_thread::get_id() == loading_thread) notice_exit();
  }

  std::vector<std::weak_ptr<DeviceState>> devices;
};

}  // namespace

bool is_exiting() { return exiting; }

void finish_when_thread_ends(const std::shared_ptr<DeviceState>& device) {
  // Registered after the driver's own handlers, so it runs before them.
  static const int registered = notice_exit();
  static_cast<void>(registered);
  if (thread_has_ended) return;
  thread_local UsedDevices used;
  const auto is_same = [&](const auto& known) {
    return !known.owner_before(device) && !device.owner_before(known);
  };
  if (std::ranges::any_of(used.devices, is_same)) return;
  std::erase_if(used.devices, [](const auto& known) { return known.expired(); });
  used.devices.push_back(device);
}

}  // namespace heddle::detail
