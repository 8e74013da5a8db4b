// Each rank keeps a running hash of what it has done with the others. One that has waited long
// sends that to the next rank, which compares it with its own at the same count. Ranks that differ
// throw if their ledgers show why, and otherwise abort.
//
// But a rank that has thrown a failed check may have skipped calls on its way to the handler. Then
// the others give up the call that it does not come to, by throwing too. At their next call all
// regroup: they clear away the messages that are left, and start their histories anew. So that it
// has done nothing meanwhile, it passes no message until another rank has made the same call.
#include "communicator.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <exception>
#include <mutex>
#include <set>
#include <thread>

#include "channel.hpp"
#include "elements/fail.hpp"
#include "runtime/device/warn.hpp"
#include "runtime/distributed/links.hpp"

namespace heddle::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Kind = Notice::Kind;

constexpr int highest_tag = 32767;  // as every MPI allows
constexpr std::size_t remembered_calls = 4096;
constexpr const char* finalizing = "MPI_Finalize";

// How long a rank waits before it compares histories; for a rank that has thrown; and for the
// others, to find out why they have parted ways.
constexpr Clock::duration until_comparing = 1s, until_giving_up = 3s, until_aborting = 5s;

/// Spinning would take a core from the kernel that runs meanwhile, or from another rank. But many
/// transports move bytes only within a call, so it does not sleep while they flow. Returns false
/// if `stops`, which is told how long nothing has moved.
bool poll(Callback<std::size_t()> count_left, Callback<bool(Clock::duration)> stops) {
  auto start = Clock::now();
  for (std::size_t left = count_left(), before = left; left > 0;
       before = std::exchange(left, count_left())) {
    if (left < before) start = Clock::now();
    const auto waited = Clock::now() - start;
    if (waited < 200us) {
      std::this_thread::yield();
    } else if (stops(waited)) {
      return false;
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, 1ms));
    }
  }
  return true;
}

Notice notice_of(Kind kind, std::uint64_t calls, std::uint64_t figure, std::string_view text = {}) {
  Notice notice{.kind = kind, .calls = calls, .figure = figure};
  text.copy(notice.text.data(), notice.text.size() - 1);
  return notice;
}

class Communicator final : public Ranks {
 public:
  explicit Communicator(MPI_Comm original) : channel_(original) {
    rank = channel_.rank();
    count = channel_.count();
  }

  bool pass(std::span<const Message> messages, Purpose purpose) override {
    if (!begin(purpose) || (has_just_thrown_ && !await_witness())) return false;
    // Ranks that have parted ways do not take each other's messages.
    try {
      channel_.start_passing(messages, static_cast<int>(history() % highest_tag));
      if (!wait()) return false;
    } catch (const Error&) {
      channel_.abandon();  // a message's `progress` may have thrown
      throw;
    }
    if (std::exchange(has_just_thrown_, false))
      tell_all(notice_of(Kind::made, era_.calls, era_.past.back().identity));
    return true;
  }

  [[noreturn]] void abort(const std::string& message) override {
    fmt::print(stderr, "Heddle, rank {} of {}: {}\n", rank, count, message);
    std::fflush(nullptr);
    channel_.abort();
  }

  /// Every rank must leave all of them at the same point of its work.
  static void close_all(std::span<const std::shared_ptr<Communicator>> all) {
    std::string failure;
    if (std::uncaught_exceptions() > 0) {
      failure = "an exception that is not yet caught";
      if (const auto last = last_error_message(); !last.empty())
        failure += fmt::format("; Heddle's last was: {}", last);
    }
    const Purpose purpose{finalizing, 0, failure};
    // The others may be waiting on a later one.
    for (const auto& each : all) each->take_leave(purpose);
    for (const auto& each : all) each->finish_links();
    for (const auto& each : all) each->gather_reports({}, purpose);
    for (const auto& each : all) {
      if (each->links) each->links->close_others_memory();
      each->channel_.close();
      if (each->links) each->links->free_own_memory();
      each->is_closed = true;
    }
  }

 private:
  struct Record {
    std::uint64_t history = 0, call = 0, ledger = 0;
    std::uint32_t has_thrown = 0, has_just_thrown = 0;
    Report report;
  };

  struct Call {
    std::uint64_t history = 0;
    std::uint64_t identity = 0;  // the same with its line
  };

  struct Absence {
    std::uint64_t calls = 0;  // that the rank had made when it threw
    Clock::time_point since;
  };

  /// The time since the ranks last regrouped.
  struct Era {
    std::uint64_t calls = 0;
    std::deque<Call> past{Call{}};
    std::uint64_t compared_at = 0;
    Notice waiting;                // the last from the rank before
    std::optional<Notice> parted;  // from a rank that has found histories to differ

    std::uint64_t met_at = 0;                 // the last gather at which all agreed
    std::optional<std::uint64_t> thrown_at;   // the most calls that a rank had made when it threw
    std::map<int, Absence> absent;            // those that have made none since
    std::map<int, std::uint64_t> unanswered;  // each one's count, until told which call came next
    std::uint64_t sure_calls = 0;             // up to the last that did not follow a throw
    std::map<std::uint64_t, std::uint64_t> witnessed;  // the identities of others' calls, by number
    std::optional<std::uint64_t> broken_at;            // the first call that a rank has broken off
    bool has_given_up = false;
    std::set<std::uint64_t> given_up;  // the calls that others have

    bool has_thrown() const { return thrown_at && *thrown_at >= met_at; }
    /// None if it is yet to come, or forgotten.
    const Call* call(std::uint64_t number) const {
      if (number > calls || calls - number >= past.size()) return nullptr;
      return &past[past.size() - 1 - (calls - number)];
    }
  };

  void tell_all(const Notice& notice) {
    for (int peer = 0; peer < count; ++peer) {
      if (peer != rank) channel_.send(notice, peer);
    }
  }

  void announce(const Throw& thrown) override {
    era_.thrown_at = std::max(era_.thrown_at.value_or(0), era_.calls);
    Notice notice = notice_of(Kind::thrown, era_.calls, thrown.number, thrown.failure);
    notice.user_calls = thrown.calls;
    tell_all(notice);
  }

  void listen() override {
    while (const auto notice = channel_.receive()) take(*notice);
    std::erase_if(era_.unanswered, [&](const auto& other) {
      const std::uint64_t next = other.second + 1;
      if (next > era_.sure_calls) return false;
      if (const Call* call = era_.call(next))
        channel_.send(notice_of(Kind::made, next, call->identity), other.first);
      return true;
    });
  }

  void take(const Notice& notice) {
    switch (notice.kind) {
      case Kind::waiting: era_.waiting = notice; break;
      case Kind::parted: era_.parted = notice; break;
      case Kind::left: left_after_ = notice.calls; break;
      case Kind::made:
        if (era_.absent.contains(notice.from) && era_.absent[notice.from].calls < notice.calls)
          era_.absent.erase(notice.from);
        era_.witnessed.emplace(notice.calls, notice.figure);
        break;
      case Kind::thrown:
        era_.thrown_at = std::max(era_.thrown_at.value_or(0), notice.calls);
        era_.absent[notice.from] = {notice.calls, Clock::now()};
        era_.unanswered[notice.from] = notice.calls;
        hear({notice.figure, notice.user_calls, notice.text.data()});
        break;
      case Kind::given_up:
        era_.broken_at = std::min(era_.broken_at.value_or(notice.calls), notice.calls);
        era_.given_up.insert(notice.figure);
    }
  }

  std::uint64_t history() const { return era_.past.back().history; }

  std::uint64_t history_after(Purpose purpose) const {
    return fingerprint(std::array{static_cast<std::int64_t>(changes)},
                       fingerprint_of_bytes(purpose.what, history() + purpose.detail));
  }

  std::string text_of(Purpose purpose) const {
    const std::string text = located(purpose.what, line_.value_or(Where{}));
    return purpose.failure.empty() ? text : fmt::format("{} (after {})", text, purpose.failure);
  }

  /// Tells calls apart whatever came before them.
  std::uint64_t present_call() const {
    return fingerprint_of_bytes(purpose_.what, line_.value_or(Where{}).line());
  }

  /// Returns false if the ranks have regrouped instead.
  bool begin(Purpose purpose) {
    if (is_closed) fail("a distributed device cannot be used after MPI_Finalize");
    purpose_ = purpose;
    const std::uint64_t after = history_after(purpose);
    era_.past.push_back({after, after + line_.value_or(Where{}).line()});
    if (era_.past.size() > remembered_calls) era_.past.pop_front();
    ++era_.calls;
    if (!has_just_thrown_) era_.sure_calls = era_.calls;
    if (era_.has_thrown()) listen();
    if (!is_hopeless({})) return true;
    break_off();
    return false;
  }

  /// Likewise.
  bool wait() {
    return wait_for([&] { return channel_.requests_left(); });
  }

  /// Likewise. Messages would not show that no call was skipped: this rank's neighbours may have
  /// thrown too, and it may need none.
  bool await_witness() {
    const auto has_witness = [&] { return era_.witnessed.contains(era_.calls); };
    const auto threw_here = [&](const auto& other) { return other.second.calls + 1 == era_.calls; };
    // Ranks that need nothing from this one may have gone on to the program's own MPI call.
    const auto deadline = Clock::now() + until_giving_up;
    const auto count_left = [&]() -> std::size_t {
      listen();
      if (has_witness() || Clock::now() > deadline) return 0;
      return count - 1 - std::ranges::count_if(era_.absent, threw_here);
    };
    if (!wait_for(count_left)) return false;
    const bool has_skipped =
        has_witness() && era_.witnessed[era_.calls] != era_.past.back().identity;
    if (!has_skipped && !is_hopeless({})) return true;
    break_off();
    return false;
  }

  bool wait_for(Callback<std::size_t()> count_left) {
    const auto stops = [&](Clock::duration waited) {
      listen();
      return is_hopeless(waited) || (waited > until_comparing && has_parted());
    };
    if (poll(count_left, stops)) return true;
    break_off();
    return false;
  }

  bool is_deserted() const { return !is_leaving_ && left_after_ && era_.calls > *left_after_; }

  bool is_hopeless(Clock::duration waited) const {
    if (era_.parted || is_deserted()) return true;
    if (era_.broken_at && (has_just_thrown_ || era_.calls >= *era_.broken_at)) return true;
    const auto may_skip_it = [&](const auto& other) {
      const auto [calls, since] = other.second;
      return calls >= era_.met_at && calls < era_.calls && Clock::now() - since > until_giving_up;
    };
    return waited > until_giving_up && !has_just_thrown_ && !is_leaving_ &&
           std::ranges::any_of(era_.absent, may_skip_it);
  }

  bool has_parted() {
    if (std::exchange(era_.compared_at, era_.calls) != era_.calls) {
      channel_.send(notice_of(Kind::waiting, era_.calls, history(), text_of(purpose_)),
                    (rank + 1) % count);
    }
    const Notice& heard = era_.waiting;
    const Call* const own = era_.call(heard.calls);
    if (own == nullptr || own->history == heard.figure) return false;
    if (!era_.has_thrown()) {
      era_.parted = heard;
      tell_all(notice_of(Kind::parted, era_.calls, 0, text_of(purpose_)));
    }
    return true;
  }

  std::vector<Report> gather_reports(const Report& report, Purpose purpose) override {
    std::vector<Record> records(count);
    for (bool have_met = false; !have_met;) {
      if (!begin(purpose)) continue;
      const Record own{history(),         present_call(),   ledger_.digest(),
                       era_.has_thrown(), has_just_thrown_, report};
      channel_.start_gathering(std::as_bytes(std::span(&own, 1)));
      if (!wait()) continue;
      std::memcpy(records.data(), channel_.gathered().data(), channel_.gathered().size());
      have_met = meet(records);
    }
    std::vector<Report> reports(count);
    std::ranges::transform(records, reports.begin(), &Record::report);
    return reports;
  }

  /// Returns false if the ranks have regrouped instead.
  bool meet(std::span<const Record> records) {
    const auto first_unlike = [&](auto Record::*member) {
      const auto differs = [&](const Record& each) {
        return each.*member != records[rank].*member;
      };
      return static_cast<int>(std::ranges::find_if(records, differs) - records.begin());
    };
    const auto all_share = [&](auto member) { return first_unlike(member) == count; };
    // Only the line tells a call that a rank has skipped from the next one like it.
    const bool are_in_step = all_share(&Record::history) &&
                             (all_share(&Record::has_just_thrown) || all_share(&Record::call));
    if (are_in_step && all_share(&Record::ledger)) {
      ledger_ = {};
      has_just_thrown_ = false;
      era_.met_at = era_.calls;
      return true;
    }
    if (are_in_step || std::ranges::none_of(records, &Record::has_thrown)) {
      era_.parted = notice_of(Kind::parted, 0, 0, "another point of its work");
      era_.parted->from = first_unlike(&Record::history);
      explain_parting(are_in_step);
    } else if (all_share(&Record::call)) {
      if (!has_just_thrown_ || !all_share(&Record::has_just_thrown)) ledger_since_throw_ = {};
      regroup();
    } else {
      era_.broken_at = era_.calls;
      break_off();
    }
    return false;
  }

  /// Throws, unless this rank has only now come from its handler: then the others are behind it.
  void break_off() {
    channel_.abandon();
    if (era_.parted) return explain_parting(false);
    if (!has_just_thrown_ && !is_leaving_) give_up();
    if (!era_.broken_at) tell_all(notice_of(Kind::given_up, era_.calls, 0));
    regroup();
  }

  [[noreturn]] void give_up() {
    // A gather may have overtaken the failure's message.
    for (listen(); !era_.has_thrown() && !left_after_; listen()) std::this_thread::yield();
    era_.broken_at = era_.broken_at.value_or(era_.calls);
    era_.has_given_up = true;
    tell_all(notice_of(Kind::given_up, era_.calls, present_call()));
    throw_failure();
  }

  void regroup() {
    const auto is_lost = [&](Clock::duration /*waited*/) {
      listen();
      const bool is_late = !era_.has_given_up && era_.given_up.contains(present_call());
      return is_late || is_deserted();
    };
    if (is_lost({}) || !await_all(is_lost) || is_lost({})) give_up();
    start_era();
    ledger_ = std::exchange(ledger_since_throw_, {});
  }

  /// Other devices may be waiting for one that has failed, so that ends the job.
  void finish_links() {
    try {
      if (links) links->finish();
    } catch (const Error& error) {
      if (count > 1) abort(error.what());
    }
  }

  bool await_all(Callback<bool(Clock::duration)> stops) {
    finish_links();
    return poll([&] { return channel_.have_all_come() ? 0 : 1; }, stops);
  }

  void start_era() {
    for (const Notice& notice : channel_.flush()) take(notice);
    era_ = {};
    start_epoch();
    if (left_after_) left_after_ = 0;
  }

  /// Returns only if all are at MPI_Finalize, and so have read nothing that the difference spoils.
  void explain_parting(bool are_in_step) {
    const std::string parting =
        fmt::format("the ranks have parted ways: this one is at {}, and rank {} at {}. ",
                    text_of(purpose_), era_.parted->from, era_.parted->text.data());
    const bool has_failed = !purpose_.failure.empty();
    std::string cause;
    Clock::duration patience = 500ms;
    if (await_all([](Clock::duration waited) { return waited > until_aborting; })) {
      start_era();
      cause = compare_ledgers(are_in_step);
      const auto is_leaving = [](const Report& each) { return each.words[0] != 0; };
      const auto has_error = [](const Report& each) { return each.words[1] != 0; };
      const auto reports = gather_reports({{is_leaving_, has_failed}}, {"comparing numbers"});
      const bool can_throw = std::ranges::none_of(reports, is_leaving);
      if (std::ranges::any_of(reports, has_error)) patience = until_aborting;
      if (are_in_step && is_leaving_) {
        if (rank == 0 && !cause.empty()) warn(cause);
        return;
      }
      if (are_in_step && cause.empty()) {
        cause = located("the ranks have made different calls, or passed different numbers, before",
                        line_.value_or(Where{}));
      }
      if (can_throw && !cause.empty()) throw JointError(cause);
    }
    // One that has an error to tell goes first.
    if (!has_failed) std::this_thread::sleep_for(patience);
    abort(parting + (cause.empty() ? "One of them has met an error, or made a call on a "
                                     "distributed device that the other has not"
                                   : "Before that, " + cause));
  }

  void take_leave(Purpose purpose) {
    is_leaving_ = true;
    listen();
    if (era_.has_thrown()) return tell_all(notice_of(Kind::left, era_.calls, 0));
    channel_.send(
        notice_of(Kind::waiting, era_.calls + 1, history_after(purpose), text_of(purpose)),
        (rank + 1) % count);
  }

  Channel channel_;
  Era era_;
  Purpose purpose_;  // of the call in hand
  bool is_leaving_ = false;
  /// The calls that a rank made before it left for MPI_Finalize, after a failure.
  std::optional<std::uint64_t> left_after_;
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
