// Host memory that queued work keeps alive.
#pragma once

#include <cstdint>
#include <memory>

namespace heddle::detail {

/// With more than this that only a queue holds, the host waits before it adds to that queue.
inline constexpr std::int64_t max_abandoned_bytes = std::int64_t{64} << 20;

struct HeldMemory {
  std::shared_ptr<const void> memory = {};
  std::int64_t bytes = 0;
  /// The user's own handle, if there is one.
  std::weak_ptr<const void> user = {};
};

/// Adds up the memory that waiting would free.
class AbandonedMemory {
 public:
  void add(const HeldMemory& held) {
    if (!held.memory || !held.user.expired()) return;
    bytes_ += held.bytes;
    ++blocks_;
  }
  /// One block may be of any size, so that its copy overlaps the making of the next.
  bool is_too_much() const { return blocks_ > 1 && bytes_ > max_abandoned_bytes; }

 private:
  std::int64_t bytes_ = 0;
  int blocks_ = 0;
};

}  // namespace heddle::detail
