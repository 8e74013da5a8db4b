// Each rank keeps a running hash of what it has done with the others. One that has waited long
// sends that to the next rank, which compares it with its own at the same count.
#include "communicator.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int notice_tag = 0, highest_tag = 32767;  // as every MPI allows
constexpr std::size_t remembered_calls = 4096;

/// A long message goes in pieces: MPI counts in an int, and each piece shows that bytes are moving.
std::int64_t piece_bytes(std::int64_t size) {
  return std::clamp<std::int64_t>(size / 256, 128 << 10, 1 << 30);
}

/// Drops those that are done, and returns how many are left.
std::size_t test(std::vector<MPI_Request>& requests) {
  if (requests.empty()) return 0;
  int done = 0;
  std::vector<int> places(requests.size());
  MPI_Testsome(static_cast<int>(requests.size()), requests.data(), &done, places.data(),
               MPI_STATUSES_IGNORE);
  std::erase(requests, MPI_REQUEST_NULL);
  return requests.size();
}

/// Spinning would take a core from the kernel that runs meanwhile, or from another rank. But many
/// transports move bytes only within a call, so it does not sleep while they flow.
void poll(Callback<std::size_t()> count_left, Callback<void()> when_slow) {
  auto start = Clock::now();
  for (std::size_t left = count_left(), before = left; left > 0;
       before = std::exchange(left, count_left())) {
    if (left < before) start = Clock::now();
    const auto waited = Clock::now() - start;
    if (waited > 1s) when_slow();
    if (waited < 200us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, 1ms));
    }
  }
}

class Communicator final : public Ranks {
 public:
  explicit Communicator(MPI_Comm original) {
    if (MPI_Comm_dup(original, &comm_) != MPI_SUCCESS) fail("MPI cannot copy the communicator");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank);
    MPI_Comm_size(comm_, &count);
  }

  void pass(std::span<const Message> messages, Purpose purpose) override {
    begin(purpose);
    // Ranks that have parted ways do not take each other's messages.
    const int tag = 1 + static_cast<int>(history_.back() % highest_tag);
    for (const auto [peer, is_sent, bytes, size] : messages) {
      for (std::int64_t done = 0; done < size; done += piece_bytes(size)) {
        void* const start = static_cast<char*>(bytes) + done;
        const auto length = static_cast<int>(std::min(size - done, piece_bytes(size)));
        MPI_Request* const request = &requests_.emplace_back();
        is_sent ? MPI_Isend(start, length, MPI_BYTE, peer, tag, comm_, request)
                : MPI_Irecv(start, length, MPI_BYTE, peer, tag, comm_, request);
      }
    }
    wait();
  }

  std::vector<Words> gather(const Words& own, Purpose purpose) override {
    begin_gather(own, purpose);
    wait();
    return end_gather();
  }

  [[noreturn]] void abort(const std::string& message) override {
    fmt::print(stderr, "Heddle, rank {} of {}: {}\n", rank, count, message);
    std::fflush(nullptr);
    MPI_Abort(comm_, EXIT_FAILURE);
    std::abort();
  }

  /// Every rank must leave all of them at the same point of its work.
  static void close_all(std::span<const std::shared_ptr<Communicator>> all) {
    std::string failure;
    if (std::uncaught_exceptions() > 0) {
      failure = "an exception that is not yet caught";
      if (const auto last = last_error_message(); !last.empty())
        failure += fmt::format("; Heddle's last was: {}", last);
    }
    for (const auto& each : all) each->begin_gather({}, {"MPI_Finalize", 0, failure});
    std::vector<std::shared_ptr<Communicator>> open(all.begin(), all.end());
    const auto has_met = [](const std::shared_ptr<Communicator>& each) {
      return test(each->requests_) == 0 && !each->end_gather().empty();
    };
    const auto count_open = [&] {
      std::erase_if(open, has_met);
      return open.size();
    };
    poll(count_open, [&] {
      for (const auto& each : open) each->compare_notes();
    });
    for (const auto& each : all) each->close();
  }

 private:
  struct Record {
    std::uint64_t history = 0;
    Words words{};
  };
  struct Notice {
    std::uint64_t calls = 0;
    std::uint64_t history = 0;
    std::array<char, 1000> what{};
  };

  int before() const { return (rank + count - 1) % count; }
  int after() const { return (rank + 1) % count; }

  void begin(Purpose purpose) {
    if (is_closed) fail("a distributed device cannot be used after MPI_Finalize");
    what_ = purpose.what;
    std::vector<std::int64_t> figures(what_.begin(), what_.end());
    figures.push_back(static_cast<std::int64_t>(changes));
    history_.push_back(fingerprint(figures, history_.back() + purpose.detail));
    has_failed_ = !purpose.failure.empty();
    if (has_failed_) what_ += fmt::format(" (after {})", purpose.failure);
    if (history_.size() > remembered_calls) history_.pop_front();
    ++calls_;
    requests_.clear();
  }

  void begin_gather(const Words& own, Purpose purpose) {
    begin(purpose);
    own_ = {history_.back(), own};
    records_.resize(count);
    MPI_Iallgather(&own_, sizeof own_, MPI_BYTE, records_.data(), sizeof own_, MPI_BYTE, comm_,
                   &requests_.emplace_back());
  }

  std::vector<Words> end_gather() {
    std::vector<Words> all;
    all.reserve(count);
    for (const Record& record : records_) {
      if (record.history != own_.history) {
        // All ranks get here at once. One that has an error to tell goes first.
        if (!has_failed_) std::this_thread::sleep_for(500ms);
        part_ways(static_cast<int>(all.size()), "another point of its work");
      }
      all.push_back(record.words);
    }
    return all;
  }

  void wait() {
    poll([&] { return test(requests_); }, [&] { compare_notes(); });
  }

  [[noreturn]] void part_ways(int other, std::string_view theirs) {
    abort(fmt::format(
        "the ranks have parted ways: this one is at {}, and rank {} at {}. One of them has met an "
        "error, or made a call on a distributed device that the other has not",
        what_, other, theirs));
  }

  void receive_notice() {
    MPI_Recv(&heard_, sizeof heard_, MPI_BYTE, before(), notice_tag, comm_, MPI_STATUS_IGNORE);
    ++notices_heard_;
  }

  void compare_notes() {
    if (notices_.empty() || notices_.back().first.calls != calls_) {
      auto& [notice, request] =
          notices_.emplace_back(Notice{calls_, history_.back()}, MPI_Request{});
      what_.copy(notice.what.data(), notice.what.size() - 1);
      MPI_Isend(&notice, sizeof notice, MPI_BYTE, after(), notice_tag, comm_, &request);
      ++notices_sent_;
    }
    for (int done = 1; notices_.size() > 1 && done != 0;) {
      MPI_Test(&notices_.front().second, &done, MPI_STATUS_IGNORE);
      if (done != 0) notices_.pop_front();
    }
    for (int has_come = 1; has_come != 0;) {
      MPI_Iprobe(before(), notice_tag, comm_, &has_come, MPI_STATUS_IGNORE);
      if (has_come != 0) receive_notice();
    }
    const std::uint64_t age = calls_ - heard_.calls;
    if (heard_.calls <= calls_ && age < history_.size() &&
        history_.rbegin()[age] != heard_.history) {
      part_ways(before(), heard_.what.data());
    }
  }

  /// MPI wants every message received before it ends.
  void close() {
    std::vector<std::uint64_t> sent(count);
    MPI_Allgather(&notices_sent_, 1, MPI_UINT64_T, sent.data(), 1, MPI_UINT64_T, comm_);
    while (notices_heard_ < sent[before()]) receive_notice();
    for (auto& notice : notices_) MPI_Wait(&notice.second, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm_);
    is_closed = true;
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
  Record own_;
  std::vector<Record> records_;

  std::string what_;
  bool has_failed_ = false;
  std::uint64_t calls_ = 0;
  std::deque<std::uint64_t> history_{0};
  std::list<std::pair<Notice, MPI_Request>> notices_;
  Notice heard_;
  std::uint64_t notices_sent_ = 0;
  std::uint64_t notices_heard_ = 0;
};

using Registry = std::vector<std::shared_ptr<Communicator>>;

/// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
Registry* closed_at_finalize() {
  const auto close = [](MPI_Comm, int, void* value, void*) {
    const std::unique_ptr<Registry> registry(static_cast<Registry*>(value));
    Communicator::close_all(*registry);
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close, &key, nullptr);
  auto* registry = new Registry;
  MPI_Comm_set_attr(MPI_COMM_SELF, key, registry);
  MPI_Comm_free_keyval(&key);
  return registry;
}

}  // namespace

std::shared_ptr<Ranks> ranks_in(MPI_Comm communicator) {
  auto ranks = std::make_shared<Communicator>(communicator);
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static Registry* const registry = closed_at_finalize();
  registry->push_back(ranks);
  return ranks;
}

}  // namespace heddle::detail
