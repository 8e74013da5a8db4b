#include "runtime/device/check_results.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "elements/fail.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/device/warn.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {
namespace {

/// With this many different kernels launched, the host waits and reads the record.
constexpr std::size_t max_tags = 1024;

}  // namespace

const BufferRef& CheckResults::record() {
  if (!record_) {
    record_ = device_.allocate(sizeof(CheckRecord),
                               [] { return std::string("the record of failed checks"); });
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

std::string CheckResults::message_of(std::span<const Launched> launched, CheckRecord record) {
  // A kernel that is not checked can write anywhere.
  if (record.tag > launched.size() || record.check >= launched[record.tag - 1]->checks.size()) {
    return "an unchecked kernel or raw text has written out of range";
  }
  const Launched& kernel = launched[record.tag - 1];
  const Check& check = kernel->checks[record.check];
  for (int axis = 0; axis < check.rank; ++axis) record.coordinates[axis] += check.origin[axis];
  std::string message = check.what;
  for (std::size_t k = 0; k < check.figures.size(); ++k) {
    const auto bits = static_cast<std::uint64_t>(record.coordinates[k]);
    const double figure = check.figures[k] == Type::f64
                              ? std::bit_cast<double>(bits)
                              : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    message.replace(message.find("{}"), 2,
                    check.figures[k] == Type::i64 ? std::to_string(record.coordinates[k])
                                                  : fmt::format("{:.4g}", figure));
  }
  if (check.rank > 0 && check.figures.empty())
    message += " " + describe(std::span(record.coordinates).first(check.rank));
  if (kernel->program) {
    message += record.step < 0 ? ", in" : fmt::format(", in step {} of", record.step);
    message += fmt::format(" \"{}\"", *kernel->program);
  }
  return located(std::move(message), check.where);
}

void CheckResults::collect() {
  if (launched_.empty()) return;
  CheckRecord found;
  device_.backend().read_and_wait(*record_, {0, sizeof found}, &found);
  if (found.tag != 0) {
    constexpr std::uint32_t none = 0;
    device_.backend().set(*record_, std::as_bytes(std::span(&none, 1)));
    hold({message_of(launched_, found), {found.step, found.tag, found.check}});
  }
  launched_.clear();
}

const std::optional<Failure>& CheckResults::failure() {
  collect();
  return failure_;
}

std::optional<Failure> CheckResults::take() {
  collect();
  is_outstanding_ = false;
  return std::exchange(failure_, {});
}

void CheckResults::hold(Failure failure) {
  if (failure_) return;
  failure_ = std::move(failure);
  has_warned_ = false;
  is_outstanding_ = true;
}

void CheckResults::wait_and_throw() {
  const auto guard = device_.lock();
  Ranks* const ranks = device_.ranks.get();
  if (ranks != nullptr && ranks->is_in_call()) return;  // the others count on this rank to end it
  is_outstanding_ = failure().has_value();
  if (!is_outstanding_) return;
  ++failures_told_;
  if (ranks != nullptr) ranks->throw_failure();
  throw Error(take()->message);
}

CheckResults::Mark CheckResults::mark() {
  const auto guard = device_.lock();
  if (failure_ || launched_.empty()) {
    auto known = failure_ ? std::optional(failure_->message) : std::nullopt;
    return {[known] { return known; }, failures_told_};
  }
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
  take();
  ++failures_told_;
}

void CheckResults::warn_of_failure() {
  if (!is_outstanding_) return;
  const auto guard = device_.lock();
  collect();
  if (failure_ && !std::exchange(has_warned_, true))
    warn(failure_->message + "; nothing has waited for that work");
}

}  // namespace heddle::detail
