// Brings what the kernels' checks have found to the host.
#pragma once

#include <atomic>
#include <functional>

#include "generator/graph/check.hpp"
#include "runtime/backends/backend.hpp"

namespace heddle::detail {

class DeviceState;

struct Failure {
  std::string message;
  /// Of the failures that ranks find in one run, the earliest has the least.
  std::array<std::int64_t, 3> order{};
};

class CheckResults {
 public:
  explicit CheckResults(DeviceState& device) : device_(device) {}

  /// Waits for the kernels with checks that are queued, and throws, once, the first failure. It
  /// takes the lock itself, and costs nothing where no kernel has checks.
  void throw_failure() {
    if (is_outstanding_) wait_and_throw();
  }
  /// The same where nobody can catch it. The failure stays for the next wait.
  void warn_of_failure();

  /// A point of the queue. Making one does not wait.
  struct Mark {
    /// Waits for the point. Gives the failure before it that nobody had been told of when the mark
    /// was made, even if somebody has been since.
    std::function<std::optional<std::string>()> failure;
    std::uint64_t failures_told = 0;
  };
  Mark mark();
  /// For a caller that throws the mark's failure itself, so that the next wait does not.
  void dismiss(const Mark& mark);

  // The rest need the device's lock.

  const BufferRef& record();
  /// What a kernel that is about to be launched writes into the record to name itself.
  std::uint32_t tag_for(const std::shared_ptr<const KernelChecks>& checks);

  /// Waits for the kernels with checks, and gives what the next wait would throw.
  const std::optional<Failure>& failure();
  /// The same, and the next wait does not throw it.
  std::optional<Failure> take();
  /// Leaves it for the next wait, unless there is one already.
  void hold(Failure failure);

 private:
  using Launched = std::shared_ptr<const KernelChecks>;

  void wait_and_throw();
  void collect();
  static std::string message_of(std::span<const Launched> launched, CheckRecord record);

  DeviceState& device_;
  BufferRef record_;
  std::vector<Launched> launched_;  // by tag, from 1
  std::optional<Failure> failure_;
  std::uint64_t failures_told_ = 0;
  bool has_warned_ = false;
  std::atomic<bool> is_outstanding_ = false;
};

}  // namespace heddle::detail
