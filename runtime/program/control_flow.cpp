#include "runtime/program/control_flow.hpp"

#include <algorithm>
#include <deque>

#include "elements/fail.hpp"
#include "runtime/distributed/ranks.hpp"
#include "runtime/program/gated_copy.hpp"
#include "runtime/program/host_state.hpp"

namespace heddle::detail {
namespace {

/// The device idles while a batch is queued behind none, so the first is short. The longest leaves
/// no small rest when its launches are gathered into graphs.
constexpr std::int64_t first_batch = 6, max_batch = 30;
static_assert(2 * max_batch <= Control::round_numbers, "two batches may be on their way");
/// A large kernel takes long to do nothing, while the host has time to keep up with it.
constexpr double max_batch_bytes = 2e9;

/// After a failed check a loop's condition may never hold, so the host looks for one this often.
constexpr std::int64_t rounds_between_checks = 256;

const BufferRef& stop_buffer(const Control& control) {
  return storage_of(*control.stop->grid).buffer;
}

/// The value of a control's `stop` at a point of the queue.
class StopReading {
 public:
  StopReading(DeviceState& device, const Control& control)
      : cell_(device.staging(sizeof(std::int32_t))) {
    const Rows all{0, sizeof(std::int32_t)};
    end_ = device.queues().transfer_in_order(*stop_buffer(control),
                                             {Queue::download, {&all, 1}, cell_.get(), cell_});
  }
  std::int32_t get() const {
    end_->wait();
    return *static_cast<const std::int32_t*>(cell_.get());
  }

 private:
  std::shared_ptr<void> cell_;
  MarkerRef end_;
};

class GateScope {
 public:
  GateScope(DeviceState& device, const Control& control, int round) : gates_(device.gates()) {
    gates_.push_back({control.stop->grid.get(), round});
  }
  ~GateScope() { gates_.pop_back(); }
  GateScope(const GateScope&) = delete;
  GateScope& operator=(const GateScope&) = delete;

 private:
  std::vector<Gate>& gates_;
};

/// Waits. All ranks get the same answer.
bool has_failed(DeviceState& device) {
  const bool has_own = device.check_results().failure().has_value();
  if (!device.ranks) return has_own;
  const auto has_any = [](const Ranks::Words& words) { return words[0] != 0; };
  return std::ranges::any_of(device.ranks->gather({has_own}, {"looking for failures in a loop"}),
                             has_any);
}

void note_unended(const Control& control, DeviceState& device, Where where) {
  // An earlier failure may be the cause.
  if (!control.must_end || device.check_results().failure()) return;
  device.check_results().hold(
      {located(fmt::format("repeat_until has run its {} rounds, and the condition does not hold",
                           control.count),
               where)});
}

/// Whether it runs or not, the values end in the buffers that they began in.
void run_gated_branch(const PreparedRun& body, DeviceState& device) {
  const Control& control = *body.site.control;
  const HostState before(body, false);
  try {
    const GateScope gate(device, control, 0);
    body.run_in_order();
    before.move_values_back(
        [&](const BufferRef& from, const BufferRef& to) { copy_behind_gates(device, from, to); });
  } catch (const Error&) {
    if (has_stopped(control)) before.restore();
    throw;
  }
}

/// Queues rounds ahead of what it knows, and then takes back the host's part of those that did
/// nothing.
class GatedLoop {
 public:
  GatedLoop(const PreparedRun& body, DeviceState& device, std::int64_t step)
      : body_(body), control_(*body.site.control), device_(device), step_(step) {}

  void run() {
    std::int32_t stop = 0;
    try {
      for (std::int64_t checked = 0; stop == 0 && queued_ < control_.count;) {
        queue_batch();
        const bool is_check_due = queued_ - checked >= rounds_between_checks;
        const bool waits =
            !may_run_ahead_ || queued_ == expected_ || queued_ == control_.count || is_check_due;
        for (; stop == 0 && readings_.size() > (waits ? 0 : 1); readings_.pop_front())
          stop = readings_.front().get();
        if (is_check_due && stop == 0 && has_failed(device_)) break;
        if (is_check_due) checked = queued_;
      }
    } catch (const Error&) {
      if (stop = StopReading(device_, control_).get(); stop != 0) go_back_to(stop);
      body_.plans->restore_order(is_displaced_);
      throw;
    }
    *body_.site.last_rounds = stop != 0 ? go_back_to(stop) : queued_;
    body_.plans->restore_order(is_displaced_);
    if (stop == 0) note_unended(control_, device_, body_.site.where);
  }

 private:
  static int number_of_round(std::int64_t earlier_rounds) {
    return static_cast<int>(earlier_rounds % Control::round_numbers) + 1;
  }

  std::int64_t largest_batch() const {
    double bytes = 1;
    for (const auto& entry : body_.plans->inventory().grids)
      bytes += static_cast<double>(entry.grid->bytes());
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(max_batch_bytes / bytes), 1,
                                    max_batch);
  }

  /// Up to the rounds that it took last time, and from there in growing batches.
  void queue_batch() {
    const std::int64_t wanted = queued_ < expected_
                                    ? std::min(expected_ - queued_, first_batch + 2 * queued_)
                                    : 1 + (queued_ - expected_) / 2;
    const std::int64_t end = std::min(queued_ + std::min(wanted, largest_batch_), control_.count);
    const BufferRef stop = stop_buffer(control_);
    do {
      const int number = number_of_round(queued_);
      const GateScope gate(device_, control_, number);
      *body_.count = step_ + (control_.rounds_are_steps ? queued_ : 0);
      body_.run(is_displaced_);
      states_[number - 1].emplace(body_, is_displaced_);
      // A tile stores in a second buffer, where a round that is skipped would leave no stop.
      may_run_ahead_ = stop == stop_buffer(control_);
    } while (++queued_ < end && may_run_ahead_);
    readings_.emplace_back(device_, control_);
  }

  /// Gives the rounds that have run.
  std::int64_t go_back_to(int number) {
    if (const std::optional<HostState>& state = states_[number - 1])
      is_displaced_ = state->restore();
    return queued_ - (number_of_round(queued_ - 1) - number + Control::round_numbers) %
                         Control::round_numbers;
  }

  const PreparedRun& body_;
  const Control& control_;
  DeviceState& device_;
  std::int64_t step_;
  std::int64_t expected_ = *body_.site.last_rounds;
  std::int64_t largest_batch_ = largest_batch();
  std::int64_t queued_ = 0;
  bool may_run_ahead_ = true;
  bool is_displaced_ = false;
  std::deque<StopReading> readings_;
  std::array<std::optional<HostState>, Control::round_numbers> states_;  // after each round
};

/// The user's own buffer has gaps that a copy of the whole must not fill.
bool writes_shared_buffer(const PreparedRun& body) {
  return std::ranges::any_of(body.plans->inventory().grids, [](const Inventory::Entry& entry) {
    return entry.written && storage_of(*entry.grid).buffer->shared_cells;
  });
}

}  // namespace

bool has_stopped(const Control& control) {
  DeviceState& device = *storage_of(*control.stop->grid).device;
  const auto guard = device.lock();
  return StopReading(device, control).get() != 0;
}

void run_body_by_host(const Control& control, DeviceState& device, std::int64_t step, Where where,
                      Callback<void(std::int64_t)> body) {
  if (control.kind != Control::Kind::until) {
    if (control.kind == Control::Kind::every ? step % control.count == 0 : !has_stopped(control))
      body(step);
    return;
  }
  for (std::int64_t round = 0; round < control.count; ++round) {
    body(step + (control.rounds_are_steps ? round : 0));
    if (has_stopped(control) || ((round + 1) % rounds_between_checks == 0 && has_failed(device)))
      return;
  }
  note_unended(control, device, where);
}

void run_body(const PreparedRun& body, std::int64_t step) {
  DeviceState& device = *body.plans->device();
  const Control& control = *body.site.control;
  if (!body.site.is_gated || writes_shared_buffer(body)) {
    return run_body_by_host(control, device, step, body.site.where, [&](std::int64_t own_step) {
      *body.count = own_step;
      body.run_in_order();
    });
  }
  *body.count = step;
  control.kind == Control::Kind::when ? run_gated_branch(body, device)
                                      : GatedLoop(body, device, step).run();
}

}  // namespace heddle::detail
