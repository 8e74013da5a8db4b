// What all the handles to one device share: its backend, memory accounts and caches.
#pragma once

#include <deque>
#include <mutex>

#include "runtime/backend.hpp"
#include "runtime/disk_cache.hpp"
#include "runtime/introspection.hpp"
#include "runtime/recent_cache.hpp"

namespace heddle::detail {

class Executable;

class DeviceState : public std::enable_shared_from_this<DeviceState> {
 public:
  DeviceState(std::unique_ptr<Backend> backend, const Target& target);
  /// Waits for queued work, which would otherwise outlive every chance to finish it before exit.
  ~DeviceState();
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;

  const DeviceInfo& info() const { return info_; }
  const Target& target() const { return target_; }
  /// Hold it to call the backend, or to touch a grid's buffer. A Program may run another.
  std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }
  Backend& backend() { return *backend_; }
  void wait();
  Statistics statistics();

  /// From the memory cache, the disk cache or the driver's compiler. It takes the lock itself, and
  /// does not hold it while the driver compiles.
  std::shared_ptr<Module> module_for(const std::string& source);

  // Everything below needs the lock.

  /// Plans of statements that ran at once, by their inventory's key.
  RecentCache<Executable>& plans() { return plans_; }

  /// Zero-filled. Throws if the device cannot hold it; `what` names it then.
  BufferRef allocate(std::int64_t bytes, Callback<std::string()> what);
  /// A buffer that holds anything: a spare one if there is one of that size.
  BufferRef borrow(std::int64_t bytes);
  /// Ends the use of a buffer from either of the above.
  void release(BufferRef buffer, bool keep_as_spare);

  /// Call after queueing something. Waits if the queue is full.
  void count_queued();
  void count_launch() { ++statistics_.launches; }
  /// Keeps `memory` until all that is queued now has run.
  void keep_while_queued(std::shared_ptr<const void> memory);

 private:
  struct Milestone {
    std::unique_ptr<Marker> marker;
    std::vector<std::shared_ptr<const void>> kept;
  };

  void drop_spares(std::int64_t bytes_to_keep);

  std::unique_ptr<Backend> backend_;
  DeviceInfo info_;
  Target target_;
  std::recursive_mutex mutex_;
  Statistics statistics_;
  DiskCache disk_cache_;
  RecentCache<Module> modules_;
  RecentCache<Executable> plans_;
  std::deque<BufferRef> spares_;  // oldest first
  std::int64_t spare_bytes_ = 0;
  int queued_since_milestone_ = 0;
  std::vector<std::shared_ptr<const void>> kept_;
  std::deque<Milestone> milestones_;
};

inline DeviceState& state_of(const Device& device) { return *Inside::handle(device); }

/// Writes the text into HEDDLE_DUMP, if that is set.
void dump_source(const std::string& source, std::string_view name);

}  // namespace heddle::detail
