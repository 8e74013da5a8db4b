// Runs a device's host tasks one after another, on a thread that lives while there are any.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "runtime/backends/backend.hpp"
#include "runtime/device/held_memory.hpp"

namespace heddle::detail {

class HostTasks : public std::enable_shared_from_this<HostTasks> {
 public:
  /// Returns where the task ends. It first waits if too much is queued.
  MarkerRef add(std::function<void()> work, std::vector<MarkerRef> after,
                std::vector<HeldMemory> held = {});
  /// Waits for the tasks added so far. If one has failed, those behind it are dropped, and this or
  /// any other wait for a task throws, once.
  void wait();
  /// The same for a caller that can tell nobody. A failure stays for the next wait, or for exit.
  void finish();

 private:
  class End;
  struct Task {
    std::function<void()> work;
    std::vector<MarkerRef> after;
    std::vector<HeldMemory> held;
  };

  bool has_room() const;
  void work_off();
  void tell_at_exit();
  void wait_for(std::uint64_t count);

  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<Task> waiting_;
  std::uint64_t added_ = 0;
  std::uint64_t done_ = 0;
  std::optional<std::string> failure_;
};

}  // namespace heddle::detail
