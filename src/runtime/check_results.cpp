#include "runtime/check_results.hpp"

#include <algorithm>
#include <utility>

#include "elements/fail.hpp"
#include "runtime/device_state.hpp"
#include "runtime/warn.hpp"

namespace heddle::detail {
namespace {

/// With this many different kernels launched, the host waits and reads the record.
constexpr std::size_t max_tags = 1024;

std::string message_of(std::span<const std::shared_ptr<const KernelChecks>> launched,
                       const CheckRecord& record) {
  // A kernel that is not checked can write anywhere.
  if (record.tag > launched.size() || record.check >= launched[record.tag - 1]->checks.size())
    return "checked mode: an unchecked kernel or raw text has written out of range";
  const KernelChecks& kernel = *launched[record.tag - 1];
  const Check& check = kernel.checks[record.check];
  std::string message = "checked mode: " + check.what;
  if (check.rank > 0) message += " " + describe(std::span(record.coordinates).first(check.rank));
  if (kernel.program)
    message += fmt::format(", in step {} of \"{}\"", record.step, *kernel.program);
  return located(std::move(message), check.where);
}

}  // namespace

const BufferRef& CheckResults::record() {
  if (!record_) {
    record_ = device_.allocate(sizeof(CheckRecord), [] { return std::string("checked mode"); });
  }
  return record_;
}

std::uint32_t CheckResults::tag_for(const std::shared_ptr<const KernelChecks>& checks) {
  if (launched_.size() == max_tags) collect();
  auto found = std::ranges::find(launched_, checks);
  if (found == launched_.end()) found = launched_.insert(found, checks);
  is_outstanding_ = true;
  return static_cast<std::uint32_t>(found - launched_.begin()) + 1;
}

void CheckResults::collect() {
  if (launched_.empty()) return;
  CheckRecord found;
  device_.backend().read_and_wait(*record_, {0, sizeof found}, &found);
  if (found.tag != 0) {
    constexpr std::uint32_t none = 0;
    device_.backend().set(*record_, std::as_bytes(std::span(&none, 1)));
    if (!failure_) {
      failure_ = message_of(launched_, found);
      has_warned_ = false;
    }
  }
  launched_.clear();
}

void CheckResults::wait_and_throw() {
  const auto guard = device_.lock();
  collect();
  is_outstanding_ = false;
  if (const auto failure = std::exchange(failure_, {})) {
    ++failures_told_;
    throw Error(*failure);
  }
}

CheckResults::Mark CheckResults::mark() {
  const auto guard = device_.lock();
  if (failure_ || launched_.empty()) return {[known = failure_] { return known; }, failures_told_};
  const std::shared_ptr<void> copy = device_.staging(sizeof(CheckRecord));
  const Rows all{0, sizeof(CheckRecord)};
  const MarkerRef end =
      device_.queues().transfer_in_order(*record_, {Queue::download, {&all, 1}, copy.get(), copy});
  const auto failure = [copy, end, launched = launched_]() -> std::optional<std::string> {
    end->wait();
    const CheckRecord& found = *static_cast<const CheckRecord*>(copy.get());
    if (found.tag == 0) return std::nullopt;
    return message_of(launched, found);
  };
  return {failure, failures_told_};
}

void CheckResults::dismiss(const Mark& mark) {
  const auto guard = device_.lock();
  if (failures_told_ != mark.failures_told) return;
  collect();
  failure_.reset();
  ++failures_told_;
}

void CheckResults::warn_of_failure() {
  if (!is_outstanding_) return;
  const auto guard = device_.lock();
  collect();
  if (failure_ && !std::exchange(has_warned_, true))
    warn(*failure_ + "; nothing has waited for that work");
}

}  // namespace heddle::detail
