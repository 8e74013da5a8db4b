#include "runtime/device/host_tasks.hpp"

#include <cstdlib>
#include <set>
#include <thread>
#include <utility>

#include "elements/fail.hpp"
#include "runtime/device/warn.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t max_waiting = 1024;
thread_local const HostTasks* served = nullptr;

}  // namespace

class HostTasks::End final : public Marker {
 public:
  End(std::shared_ptr<HostTasks> tasks, std::uint64_t count)
      : Marker(nullptr), tasks_(std::move(tasks)), count_(count) {}

  void wait() override { tasks_->wait_for(count_); }
  bool is_reached() override {
    const std::scoped_lock lock(tasks_->mutex_);
    return tasks_->done_ >= count_ && !tasks_->failure_;
  }

 private:
  std::shared_ptr<HostTasks> tasks_;
  std::uint64_t count_;
};

bool HostTasks::has_room() const {
  AbandonedMemory abandoned;
  for (const Task& task : waiting_) {
    for (const HeldMemory& held : task.held) abandoned.add(held);
  }
  return waiting_.size() < max_waiting && !abandoned.is_too_much();
}

MarkerRef HostTasks::add(std::function<void()> work, std::vector<MarkerRef> after,
                         std::vector<HeldMemory> held) {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return served == this || has_room(); });
  if (done_ == added_) std::thread([self = shared_from_this()] { self->work_off(); }).detach();
  waiting_.push_back({std::move(work), std::move(after), std::move(held)});
  return std::make_shared<End>(shared_from_this(), ++added_);
}

void HostTasks::work_off() {
  served = this;
  std::unique_lock lock(mutex_);
  while (done_ < added_) {
    Task task = std::move(waiting_.front());
    waiting_.pop_front();
    std::optional<std::string> failure;
    const bool is_dropped = failure_.has_value();
    lock.unlock();
    try {
      if (!is_dropped) {
        for (const MarkerRef& marker : task.after) marker->wait();
        task.work();
      }
    } catch (const std::exception& error) {
      failure = error.what();
    } catch (...) {
      failure = "it threw something that is no std::exception";
    }
    if (failure) tell_at_exit();
    task = {};  // what it holds goes before anyone who waits can end the process
    lock.lock();
    if (failure) failure_ = std::move(failure);
    ++done_;
    progress_.notify_all();
  }
}

void HostTasks::wait_for(std::uint64_t count) {
  std::unique_lock lock(mutex_);
  if (served == this) {
    if (done_ >= count) return;
    fail("a host task cannot wait for itself: use the spans that it is given, not their arrays");
  }
  progress_.wait(lock, [&] { return failure_ ? done_ == added_ : done_ >= count; });
  if (const auto failure = std::exchange(failure_, {})) {
    fail("a host task failed, and those queued behind it did not run: {}", *failure);
  }
}

void HostTasks::tell_at_exit() {
  static std::mutex mutex;
  static auto* const failed = new std::set<std::shared_ptr<HostTasks>>;
  const std::scoped_lock lock(mutex);
  if (failed->empty()) {
    std::atexit([] {
      for (const auto& tasks : *failed) {
        const std::scoped_lock own(tasks->mutex_);
        if (tasks->failure_)
          warn("a host task failed, and nothing waited for it: " + *tasks->failure_);
      }
    });
  }
  failed->insert(shared_from_this());
}

void HostTasks::finish() {
  std::unique_lock lock(mutex_);
  const std::uint64_t count = added_;
  progress_.wait(lock, [&] { return done_ >= count || served == this; });
}

void HostTasks::wait() {
  if (served == this) return;
  std::unique_lock lock(mutex_);
  const std::uint64_t count = added_;
  lock.unlock();
  if (count > 0) wait_for(count);
}

}  // namespace heddle::detail
