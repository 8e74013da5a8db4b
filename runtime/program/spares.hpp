#pragma once

#include "generator/plan.hpp"
#include "runtime/device/device_state.hpp"

namespace heddle::detail {

/// The spare buffers of a plan, which go back to the device with this object.
class Spares {
 public:
  explicit Spares(DeviceState& device) : device_(device) {}
  ~Spares() {
    // Backwards, so that the next run borrows each for the same use, and its launches repeat.
    for (; !buffers_.empty(); buffers_.pop_back())
      device_.release(std::move(buffers_.back()), true);
  }
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;

  void borrow(const Plan& plan) {
    for (const std::int64_t bytes : plan.spare_bytes) buffers_.push_back(device_.borrow(bytes));
  }
  BufferRef& operator[](std::size_t place) { return buffers_[place]; }

 private:
  DeviceState& device_;
  std::vector<BufferRef> buffers_;
};

}  // namespace heddle::detail
