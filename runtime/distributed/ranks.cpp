#include "runtime/distributed/ranks.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "elements/fail.hpp"
#include "runtime/device/device_state.hpp"

namespace heddle::detail {

std::vector<Ranks::Words> Ranks::gather(const Words& own, Purpose purpose) {
  const std::shared_ptr<DeviceState> state = device.lock();  // none while it is being made
  const auto guard = state ? state->lock() : std::unique_lock<std::recursive_mutex>();
  Report report{own, thrown_, thrown_};
  or_abort([&] {
    if (!state) return;
    if (const auto& failure = state->check_results().failure())
      report = {own, thrown_, thrown_ + 1, failure->order};
  });
  const std::vector<Report> reports = gather_reports(report, purpose);
  if (state) share_failure(reports, *state);
  std::vector<Words> all(reports.size());
  std::ranges::transform(reports, all.begin(), &Report::words);
  return all;
}

void Ranks::share_failure(std::span<const Report> reports, DeviceState& state) {
  const auto [least, most] = std::ranges::minmax(reports, {}, &Report::thrown);
  thrown_elsewhere_ = std::max(thrown_elsewhere_, most.thrown);
  if (heard_ && heard_->number <= thrown_elsewhere_) heard_.reset();
  calls_ = 1;
  // One that has been thrown came before any that has not.
  const auto precedence = [](const Report& report) {
    return std::tuple(~report.found, ~report.thrown, report.order);
  };
  const auto source = std::ranges::min_element(reports, {}, precedence);
  is_any_unthrown_ = source->found > least.thrown;
  if (!is_any_unthrown_ || source->found <= shared_) return;

  CheckResults& results = state.check_results();
  const std::optional<Failure>& own = results.failure();
  std::string message =
      broadcast(own ? own->message : last_failure_, static_cast<int>(source - reports.begin()),
                "telling of a failed check");
  shared_ = source->found;
  if (thrown_ >= shared_) return;
  results.take();
  results.hold({std::move(message), source->order});
}

void Ranks::hear(const Throw& thrown) {
  if (thrown.number <= std::max(thrown_, thrown_elsewhere_)) return;
  if (!heard_) heard_ = thrown;
  heard_->number = std::max(heard_->number, thrown.number);
  heard_->calls = std::min(heard_->calls, thrown.calls);
}

void Ranks::hold_what_is_heard() {
  std::optional<Throw> heard = std::exchange(heard_, {});
  if (!heard || heard->number <= thrown_) return;
  thrown_elsewhere_ = std::max(thrown_elsewhere_, heard->number);
  device.lock()->check_results().hold({std::move(heard->failure)});
}

void Ranks::start_epoch() {
  ++epoch;
  changes = 0;
  calls_ = 1;
  if (heard_) heard_->calls = 0;
  has_just_thrown_ = false;
}

void Ranks::throw_failure() {
  const std::shared_ptr<DeviceState> state(device);
  const auto guard = state->lock();
  hold_what_is_heard();
  const std::optional<Failure> failure = state->check_results().take();
  thrown_ = std::max({thrown_ + (failure ? 1 : 0), thrown_elsewhere_, shared_});
  if (failure) last_failure_ = failure->message;
  has_just_thrown_ = true;
  ledger_since_throw_ = {};
  if (!is_closed) announce({thrown_, calls_, last_failure_});
  throw JointError(failure ? last_failure_
                           : "other ranks have left this call after a failure: " + last_failure_);
}

void Ranks::throw_if_overdue() {
  if (!is_in_call() && thrown_elsewhere_ > thrown_) throw_failure();
}

void Ranks::require_no_failure() {
  gather({}, {"writing a file"});
  if (is_any_unthrown_) throw_failure();
}

void Ranks::call(Where where, Callback<void()> work) {
  if (is_in_call()) return work();
  line_ = where;
  ++calls_;
  const auto end = [](std::optional<Where>* line) { line->reset(); };
  const std::unique_ptr<std::optional<Where>, decltype(end)> scope(&line_, end);
  work();
  if (!is_closed) listen();
  if (heard_ && heard_->calls < calls_) hold_what_is_heard();
}

void Ranks::note(Ledger::Topic topic, std::uint64_t digest) {
  ledger_.note(topic, digest);
  if (has_just_thrown_) ledger_since_throw_.note(topic, digest);
}

std::string Ranks::compare_ledgers(bool are_in_step) {
  constexpr const char* what = "comparing numbers";
  const Ledger own = std::exchange(ledger_, {});
  const auto topic = own.first_difference(broadcast(own.packed(), 0, what), are_in_step);
  const std::vector<Report> all = gather_reports({{topic.has_value()}}, {what});
  const auto differs = [](const Report& report) { return report.words[0] != 0; };
  const auto first = static_cast<int>(std::ranges::find_if(all, differs) - all.begin());
  if (first == count) return "";
  auto [things, where] = topic.value_or(Ledger::Topic{});
  if (located("", where).empty()) where = line_.value_or(where);
  return broadcast(located(fmt::format("ranks 0 and {} have different {}: give all the same, and "
                                       "use mpi::write_local for a rank's own cells",
                                       first, things),
                           where),
                   first, what);
}

void Ranks::together(const char* what, Callback<void()> work) {
  std::string message;
  bool has_failed = false, is_internal = false;
  try {
    work();
  } catch (const JointError&) {
    throw;
  } catch (const std::exception& error) {
    message = error.what();
    has_failed = true;
    is_internal = dynamic_cast<const InternalError*>(&error) != nullptr;
  }
  const std::vector<Words> all = gather({has_failed, is_internal}, {what, 0, message});
  const auto is_failure = [](const Words& words) { return words[0] != 0; };
  const auto is_own_fault = [](const Words& words) { return words[1] != 0; };
  const bool is_any_internal = std::ranges::any_of(all, is_own_fault);
  const auto first = static_cast<int>(
      std::ranges::find_if(all, is_any_internal ? +is_own_fault : +is_failure) - all.begin());
  if (first == count) return;
  message = broadcast(std::move(message), first, what);
  if (is_any_internal) throw InternalError(message);
  if (std::ranges::all_of(all, is_failure)) throw Error(message);
  fail("on rank {}: {}", first, message);
}

void Ranks::or_abort(Callback<void()> work) {
  if (count == 1 || is_closed) return work();
  try {
    work();
  } catch (const JointError&) {
    throw;
  } catch (const std::exception& error) {
    abort(error.what());
  }
}

std::string Ranks::broadcast(std::string text, int from, const char* what) {
  text.resize(gather_reports({{text.size()}}, {what})[from].words[0]);
  const auto bytes = std::make_shared<std::string>(std::move(text));
  std::vector<Message> messages;
  for (int peer = 0; peer < count; ++peer) {
    if (peer != rank && (rank == from || peer == from)) {
      messages.push_back({peer, rank == from, bytes->data(), std::ssize(*bytes), bytes});
    }
  }
  pass(messages, {what});
  return *bytes;
}

}  // namespace heddle::detail
