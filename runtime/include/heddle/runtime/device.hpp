#pragma once

#include <cstdint>
#include <heddle/elements/dialect.hpp>
#include <heddle/elements/operand.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {
namespace detail {
class DeviceState;
}

enum class DeviceKind : std::uint8_t { gpu, cpu, fpga };

struct DeviceInfo {
  std::string name;
  std::string platform;
  std::string driver;
  DeviceKind kind = DeviceKind::gpu;
  int compute_units = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t max_allocation_bytes = 0;
  std::int64_t local_memory_bytes = 0;
  std::int64_t max_group_size = 0;
  bool has_double = false;
  Dialect dialect = Dialect::opencl;
};

/// A copyable handle to a device and its queue. Any number of threads may use one.
class Device {
 public:
  /// The device that HEDDLE_DEVICE names; without it, a GPU if there is one.
  static Device best();
  /// `selector` is `gpu`, `cpu`, `fpga`, `cuda`, `opencl`, an index into `all()` or part of a name.
  static Device find(std::string_view selector);
  static std::vector<Device> all();
  /// A typical device of that kind, which needs no driver: its programs print but do not run.
  static Device offline(DeviceKind kind = DeviceKind::gpu, Dialect dialect = Dialect::opencl);

  const DeviceInfo& info() const;
  const std::string& name() const { return info().name; }
  /// The memory that Heddle holds on it now, second buffers included.
  std::int64_t allocated_bytes() const;

  /// Returns when all queued work is done.
  void wait() const;
  /// For debugging: each kernel, transfer and host task ends before the call that queues it
  /// returns. HEDDLE_SYNC=1 starts every device so.
  void set_synchronous(bool on) const;

  friend bool operator==(const Device&, const Device&) = default;

  Device(detail::Inside /*key*/, std::shared_ptr<detail::DeviceState> state)
      : handle_(std::move(state)) {}
  // With no move, a handle is never empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;

 private:
  friend detail::Inside;
  std::shared_ptr<detail::DeviceState> handle_;
};

}  // namespace heddle
