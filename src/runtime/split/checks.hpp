// What checked kernels find on any rank is thrown on all, at the device's next wait.
#pragma once

#include "elements/statement.hpp"
#include "runtime/device_state.hpp"
#include "runtime/split/boxes.hpp"

namespace heddle::detail {

/// An assignment, and the one that this rank runs for its `part` of the cells.
struct Share {
  const Statement* whole = nullptr;
  Statement local;
  Box part;
};

/// Keeps the device's failure aside while it lasts, so that a task's own reads do not throw it.
class HeldFailure {
 public:
  explicit HeldFailure(DeviceState& device);
  ~HeldFailure();
  HeldFailure(const HeldFailure&) = delete;
  HeldFailure& operator=(const HeldFailure&) = delete;

  /// Every rank calls this together. It waits for the kernels and, if it holds no failure yet,
  /// takes the first of any rank, in terms of the whole fields.
  void agree(Callback<std::vector<Share>()> shares);

 private:
  std::string take();

  DeviceState& device_;
  std::string message_;
};

}  // namespace heddle::detail
