#include <condition_variable>
#include <deque>
#include <heddle/io/writer.hpp>
#include <mutex>
#include <thread>

#include "elements/fail.hpp"
#include "runtime/io/pending_file.hpp"

namespace heddle {

class Writer::Queue {
 public:
  explicit Queue(std::size_t backlog) : backlog_(backlog), thread_([this] { work(); }) {}
  ~Queue() {
    push(nullptr);
    thread_.join();
  }

  /// A null file ends the thread.
  void push(detail::PendingFileRef file) {
    const std::lock_guard lock(mutex_);
    files_.push_back(std::move(file));
    changed_.notify_all();
  }

  void wait_for_room() { wait_for_fewer_than(backlog_); }
  void wait_for_fewer_than(std::size_t count) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ ? files_.empty() : files_.size() < count; });
    if (!failure_) return;
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    const detail::PendingFileRef file = std::move(failed_file_);
    lock.unlock();
    file->dismiss_failure();
    std::rethrow_exception(failure);
  }

  bool is_unwinding() const { return std::uncaught_exceptions() > exceptions_at_start_; }

 private:
  void work() {
    for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
      changed_.wait(lock, [&] { return !files_.empty(); });
      detail::PendingFileRef file = std::move(files_.front());
      if (!file) return;
      const bool is_dropped = failure_ != nullptr;
      lock.unlock();
      std::exception_ptr failure;
      try {
        if (!is_dropped) file->write();
      } catch (...) {
        failure = std::current_exception();
      }
      if (!failure) file = nullptr;
      lock.lock();
      if (failure) std::tie(failure_, failed_file_) = std::pair(failure, std::move(file));
      files_.pop_front();
    }
  }

  std::size_t backlog_;
  int exceptions_at_start_ = std::uncaught_exceptions();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<detail::PendingFileRef> files_;  // the first keeps its place while it is written
  std::exception_ptr failure_;                // until it is thrown, files are dropped
  detail::PendingFileRef failed_file_;
  std::thread thread_;
};

Writer::Writer(int backlog) {
  if (backlog < 1) detail::fail("a Writer's backlog must be at least 1, not {}", backlog);
  queue_ = std::make_unique<Queue>(backlog);
}

Writer::~Writer() noexcept(false) {
  if (!queue_->is_unwinding()) wait();
}

void Writer::wait() { queue_->wait_for_fewer_than(1); }

void Writer::add(detail::Callback<detail::PendingFileRef()> begin) {
  queue_->wait_for_room();
  queue_->push(begin());
}

}  // namespace heddle
