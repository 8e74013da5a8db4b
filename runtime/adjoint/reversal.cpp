#include "runtime/adjoint/reversal.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "elements/fail.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail::autodiff {
namespace {

/// The driver and the user's next fields need some too.
constexpr double usable_part = 0.85;
/// In less memory than it leaves, more steps would be repeated than tiles save.
constexpr double most_for_a_ring = 0.25;

std::string in_units(double bytes) {
  return bytes < 1e6 ? fmt::format("{:.0f} bytes", bytes) : fmt::format("{:.1f} MB", bytes / 1e6);
}

}  // namespace

Reversal::Reversal(const ProgramRef& step, const ProgramRef& loss, std::span<const ViewRef> inputs,
                   const ViewRef& total)
    : derivation(std::array{step, loss}, inputs, {&total, 1}, Direction::backwards),
      step_(*step),
      total_(total),
      tapes_(*step, derivation.sequence(0), derivation.fields()),
      loss_tapes_(*loss, derivation.sequence(1), derivation.fields()),

      carried_(carried_grids(*step, derivation.sequence(0))),
      changed_(changed_grids(*step, carried_)),
      working_bytes_(static_cast<double>(derivation.working_bytes()) + loss_tapes_.bytes_for(1)) {
  derivation.sequence(0).for_each_segment([&](const Segment& segment) {
    prints_ = prints_ || segment.prints();
    sums_in_order_ = sums_in_order_ || segment.sums_in_order();
  });
}

RunMemory Reversal::memory() const {
  return {[this](std::int64_t steps) { return tapes_.bytes_for(steps); }, bytes_of(carried_),
          bytes_of(changed_)};
}

double Reversal::run_bytes() const {
  return memory().bytes_for(plan_.value()) + (tapes_.ring() ? tapes_.ring_bytes() : 0);
}

double Reversal::free_bytes() const {
  DeviceState& device = *Inside::handle(derivation.fields().device);
  const auto guard = device.lock();
  const auto free = static_cast<std::uint64_t>(
      std::max(usable_part * static_cast<double>(device.info().memory_bytes) -
                   static_cast<double>(device.statistics().allocated_bytes),
               0.0));
  if (!device.ranks) return static_cast<double>(free);
  // They must agree, and may all share one device.
  std::uint64_t least = free;
  for (const Ranks::Words& words : device.ranks->gather({free}, {"planning a gradient"}))
    least = std::min(least, words[0]);
  return static_cast<double>(least);
}

void Reversal::reserve(const CheckpointPlan& plan) {
  plan_.reset();
  checkpoints_.erase(checkpoints_.begin() + std::min(std::ssize(checkpoints_), plan.checkpoints),
                     checkpoints_.end());
  if (plan.checkpoints == 0) end_.reset();
  tapes_.reserve(std::min(plan.block, plan.steps));
  while (std::ssize(checkpoints_) < plan.checkpoints) checkpoints_.emplace_back(step_, carried_);
  if (plan.checkpoints > 0 && !end_) end_.emplace(step_, changed_);
  plan_ = plan;
}

void Reversal::make_room(std::int64_t steps, std::int64_t budget, Where where) {
  loss_tapes_.reserve(1);
  if (plan_ && plan_->steps == steps) return reserve(CheckpointPlan(*plan_));
  const double least = memory().least_bytes(steps);
  double room = static_cast<double>(budget) - working_bytes_;
  if (budget == 0) room = std::max(free_bytes() + (plan_ ? run_bytes() : 0), least);
  const double ring = tapes_.ring_bytes();
  while (true) {
    const bool has_ring = ring > 0 && ring <= std::min(room - least, room * most_for_a_ring);
    const std::optional<CheckpointPlan> plan =
        memory().plan_within(has_ring ? room - ring : room, steps);
    if (!plan) {
      fail(where, "a gradient through {} steps needs at least {:.0f} bytes, but its budget is {}",
           steps, working_bytes_ + least, budget);
    }
    try {
      if (!has_ring) tapes_.use_ring(false);
      reserve(*plan);
      return tapes_.use_ring(has_ring);
    } catch (const Error&) {
      // Another process may have the memory.
      reserve({});
      plan_.reset();
      if (budget != 0 || room <= least) throw;
      room = std::max(std::min(room, memory().bytes_for(*plan)) / 2, least);
    }
  }
}

void Reversal::advance(std::int64_t steps, bool are_repeated, Where where) {
  if (!sums_in_order_ && !(are_repeated && prints_)) return step_.run(steps, where);
  for (; steps > 0; --steps) {
    derivation.sequence(0).take_step(
        [&](const Segment& segment, std::int64_t step) { segment.run(step, are_repeated, where); });
  }
}

void Reversal::descend(std::int64_t block, std::int64_t end, bool is_repeated, Where where) {
  const CheckpointPlan& plan = plan_.value();
  if (is_repeated) repeated_steps_ += plan.first_step_of(end) - plan.first_step_of(block);
  while (end - block > 1) {
    if (saved_blocks_.empty() || saved_blocks_.back() != block) {
      checkpoints_.at(saved_blocks_.size()).save(where);
      saved_blocks_.push_back(block);
    }
    const std::int64_t next =
        block + blocks_to_advance(end - block, plan.checkpoints - std::ssize(saved_blocks_) + 1);
    advance(plan.first_step_of(next) - plan.first_step_of(block), is_repeated, where);
    block = next;
  }
  tapes_.run_forwards(plan.first_step_of(end) - plan.first_step_of(block), is_repeated, where);
}

void Reversal::go_back(Where where) {
  tapes_.run_backwards(where);
  if (!end_) return;
  end_->save(where);
  try {
    for (std::int64_t end = plan_.value().blocks() - 1; end > 0; --end) {
      if (saved_blocks_.back() == end) saved_blocks_.pop_back();
      checkpoints_[saved_blocks_.size() - 1].restore(where);
      descend(saved_blocks_.back(), end, true, where);
      tapes_.run_backwards(where);
    }
  } catch (const Error&) {
    end_->restore(where);
    throw;
  }
  end_->restore(where);
}

void Reversal::run(std::int64_t steps, std::int64_t budget, Where where) {
  make_room(steps, budget, where);
  saved_blocks_.clear();
  repeated_steps_ = 0;
  step_.watch.run(steps, where, [&] {
    if (steps > 0) descend(0, plan_.value().blocks(), false, where);
  });
  loss_tapes_.run_forwards(1, false, where);
  derivation.clear();
  if (const ViewRef seed = derivation.derivative_at(*total_))
    assign(seed, make_constant(seed->placement.type, Number(1)), where);
  derivation.prepare(1, where);
  loss_tapes_.run_backwards(where);
  derivation.prepare(0, where);
  go_back(where);
}

std::string Reversal::report() {
  std::vector<std::string> taped;
  derivation.sequence(0).for_each_segment([&](const Segment& segment) {
    std::ranges::copy(segment.describe_tape(), std::back_inserter(taped));
  });
  std::string text = taped.empty()
                         ? "A step stores nothing.\n"
                         : fmt::format("A step stores at most {}: {}.\n",
                                       in_units(tapes_.bytes_for(1)), fmt::join(taped, ", "));
  text += fmt::format("A checkpoint takes {}, and the derivatives and their work {}.\n",
                      in_units(bytes_of(carried_)), in_units(working_bytes_));
  if (plan_) {
    text += fmt::format(
        "The last run, of {} steps, took {} in all, with {} checkpoints and a tape of {} steps. It "
        "repeated {} steps, or {:.2f} forward runs.\n",
        plan_->steps, in_units(working_bytes_ + run_bytes()), plan_->checkpoints,
        taped.empty() ? 0 : std::min(plan_->block, plan_->steps), repeated_steps_,
        static_cast<double>(repeated_steps_) / std::max(static_cast<double>(plan_->steps), 1.0));
  }
  const std::optional<TapeRing>& ring = tapes_.ring();
  if (plan_ && !taped.empty()) {
    text += fmt::format("Of the steps with a tape, a pass took {} forwards and {} backwards.\n",
                        ring && ring->forwards ? ring->depth() : 1,
                        ring && ring->backwards ? ring->depth() : 1);
  }
  if (ring && ring->backwards) return text + ring->backwards->report();
  derivation.sequence(0).for_each_segment(
      [&](const Segment& segment) { text += segment.derivative()->report(); });
  return text;
}

}  // namespace heddle::detail::autodiff
