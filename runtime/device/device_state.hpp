// What all the handles to one device share: its backend, memory accounts and caches.
#pragma once

#include <atomic>
#include <deque>
#include <heddle/elements/options.hpp>
#include <mutex>
#include <thread>

#include "runtime/backends/backend.hpp"
#include "runtime/cache/build_counts.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/cache/recent_cache.hpp"
#include "runtime/device/check_results.hpp"
#include "runtime/device/host_tasks.hpp"
#include "runtime/device/introspection.hpp"
#include "runtime/device/profile.hpp"
#include "runtime/device/queues.hpp"
#include "runtime/export/offline_flow.hpp"

namespace heddle::detail {

class Executable;
class Ranks;
struct TriedPlan;

class DeviceState;

struct Grid;

/// A control whose body is being queued before the host knows whether it runs.
struct Gate {
  const Grid* stop = nullptr;
  int round = 0;
};

/// Work that has been asked for and is not yet in a queue.
class HeldWork {
 public:
  /// Under the device's lock. A failure is left for the next wait.
  virtual void launch_all(DeviceState& device) noexcept = 0;

 protected:
  ~HeldWork() = default;
};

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
  std::unique_lock<std::recursive_mutex> lock() {
    std::unique_lock guard(mutex_);
    if (held_ != nullptr) std::exchange(held_, nullptr)->launch_all(*this);
    return guard;
  }
  /// For what looks only at the host's accounts, and so need not launch the work that is held.
  std::unique_lock<std::recursive_mutex> lock_behind_held_work() {
    return std::unique_lock(mutex_);
  }
  /// From now on the user's own commands may follow any of the library's, unseen.
  void share_queue() {
    const auto guard = lock();
    shares_queue_ = true;
  }
  Backend& backend() { return *backend_; }
  HostTasks& host_tasks() { return *host_tasks_; }

  /// Whether kernels may be chosen by timing them. If not, their text must be the same on every
  /// run.
  bool may_tune() const {
    return target_.architecture != Architecture::fpga && !offline_flow_.exports() &&
           !offline_flow_.loads();
  }

  /// The options, with the checks that they imply and those that HEDDLE_CHECK asks for.
  Options with_checks(Options options = {}) const {
    options.check_nan = options.check_nan || checks_nan_;
    options.checked = options.checked || options.check_nan || checks_all_;
    return options;
  }
  bool checks_all() const { return checks_all_; }
  CheckResults& check_results() { return check_results_; }

  void wait();
  /// Waits where nobody is left to hear of a failure.
  void finish() noexcept;
  void set_synchronous(bool on);
  bool is_synchronous() const { return is_synchronous_; }
  Statistics statistics();
  bool has_room_for(std::int64_t bytes);
  const DiskCache& disk_cache() const { return disk_cache_; }

  /// Set if the device is distributed, before anything uses it.
  std::shared_ptr<Ranks> ranks;
  /// In bytes a second; 0 until `measured_bandwidth` has run.
  std::atomic<double> bandwidth = 0;

  /// From the memory cache, the disk cache or the driver's compiler. It takes the lock itself, and
  /// does not hold it while the driver compiles. With an `origin`, it counts towards a warning.
  std::shared_ptr<Module> module_for(const std::string& source, std::optional<Where> origin = {});

  // Everything below needs the lock.

  bool may_hold_work() const { return !shares_queue_ && !is_synchronous_ && !ranks; }
  /// Until the next `lock`. Nothing else may be held.
  void hold(HeldWork* work) { held_ = work; }
  bool is_holding(const HeldWork& work) const { return held_ == &work; }

  /// Plans of statements that ran at once, by their inventory's key.
  RecentCache<Executable>& plans() { return plans_; }
  RecentCache<TriedPlan>& fourier_plans() { return fourier_plans_; }

  /// Zero-filled. Throws if the device cannot hold it; `what` names it then.
  BufferRef allocate(std::int64_t bytes, Callback<std::string()> what);
  /// A buffer that holds anything: a spare one if there is one of that size.
  BufferRef borrow(std::int64_t bytes);
  /// Ends the use of a buffer from either of the above.
  void release(BufferRef buffer, bool keep_as_spare);
  /// Takes back a buffer that has been released, and that nothing uses now.
  void reclaim(const BufferRef& buffer);
  /// Takes a buffer out of the accounts, before it is shared with the user.
  void disown(const Buffer& buffer);

  /// Pinned memory for a copy whose user has none. It is recycled, since pinning is slow.
  std::shared_ptr<void> staging(std::int64_t bytes);

  /// Those around the present launch.
  std::vector<Gate>& gates() { return gates_; }
  /// For a kernel that takes more gates than there are.
  const BufferRef& open_gate();

  Queues& queues() { return queues_; }
  Stopwatch& stopwatch() { return stopwatch_; }
  /// Copies a whole buffer, or as much of it as `to` lets the library write.
  void copy(Buffer& from, Buffer& to);
  /// Call after queueing something. Waits if the queue is full, or in synchronous mode.
  void count_queued();
  void count_launch() { ++statistics_.launches; }
  void count_transfer() { ++statistics_.transfers; }

 private:
  void wait_for_queues();
  void drop_spares(std::int64_t bytes_to_keep);

  std::unique_ptr<Backend> backend_;
  DeviceInfo info_;
  Target target_;
  std::recursive_mutex mutex_;
  HeldWork* held_ = nullptr;
  bool shares_queue_ = false;
  Statistics statistics_;
  DiskCache disk_cache_;
  OfflineFlow offline_flow_;
  BuildCounts build_counts_;
  RecentCache<Module> modules_;
  RecentCache<Executable> plans_;
  std::deque<BufferRef> spares_;  // oldest first
  std::int64_t spare_bytes_ = 0;
  std::deque<std::pair<std::int64_t, std::shared_ptr<void>>> staging_;  // with their sizes

  std::vector<Gate> gates_;
  BufferRef open_gate_;

  Queues queues_;
  Stopwatch stopwatch_;
  std::shared_ptr<HostTasks> host_tasks_ = std::make_shared<HostTasks>();
  std::atomic<bool> is_synchronous_;
  bool checks_all_;
  bool checks_nan_;
  CheckResults check_results_{*this};
  static inline std::atomic<std::uint64_t> last_serial = 0;
  std::uint64_t serial_ = ++last_serial;
  std::thread::id first_thread_;  // to queue anything
  bool has_several_threads_ = false;
  static constexpr std::size_t cached_fourier_plans = 128;
  RecentCache<TriedPlan> fourier_plans_{cached_fourier_plans};
};

inline DeviceState& state_of(const Device& device) { return *Inside::handle(device); }

}  // namespace heddle::detail
