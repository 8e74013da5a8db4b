#include "runtime/program/step_counts.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/probe_trial.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle::detail {
namespace {

std::atomic<std::uint64_t> restores = 0;
/// Of a run that may end long before.
constexpr std::int64_t max_tried_steps = 1 << 16;

/// Those that the Program uses, and those of the Programs that it feeds, as a source feeds a
/// solver.
std::vector<GridRef> grids_affected_by(ProgramState& program) {
  std::vector<GridRef> grids;
  TiedPrograms fed;
  const std::shared_ptr<ProgramPlans> plans = program.plans();
  for (const auto& entry : plans->inventory().grids) {
    grids.push_back(entry.grid);
    if (!entry.written) continue;
    for (auto& other : ties_of(*entry.grid).live_programs()) {
      if (std::ranges::count(fed, other) == 0) fed.push_back(std::move(other));
    }
  }
  for (const auto& other : fed)
    other->for_each_view([&](const View& view) { grids.push_back(view.grid); });
  return grids;
}

}  // namespace

std::uint64_t restore_clock() { return restores; }

void note_restored(std::span<const ViewRef> views, std::int64_t step) {
  const std::uint64_t now = ++restores;
  for (const ViewRef& view : views) storage_of(*view->grid).restored = {now, step};
}

void StepWatch::start(ProgramState& program, StepUses uses) {
  uses_ = std::move(uses);
  programs_ = {&program};
  for (const StepUses::Probe& probe : uses_.probes) series_.push_back(probe.series);
  for (const Statement& statement : program.statements) {
    const auto* call = std::get_if<Call>(&statement.action);
    if (call == nullptr) continue;
    const StepWatch& callee = static_cast<ProgramState&>(*call->program).watch;
    if (call->control) series_.insert(series_.end(), callee.series_.begin(), callee.series_.end());
    // A body has no count of its own.
    for (ProgramState* each : std::span(callee.programs_).subspan(call->control ? 1 : 0)) {
      if (std::ranges::count(programs_, each) == 0) programs_.push_back(each);
    }
  }
  for (const ProgramState* each : programs_) {
    has_counters_ = has_counters_ || each->watch.uses_.step_index;
    has_probes_ = has_probes_ || !each->watch.series_.empty();
  }
}

void StepWatch::check_counts(Where where) const {
  for (ProgramState* each : programs_) {
    const StepWatch& watch = each->watch;
    if (!watch.uses_.step_index || watch.valid_at_ == restores || watch.is_set_) continue;
    const std::int64_t count = each->steps_run();
    for (const GridRef& grid : grids_affected_by(*programs_.front())) {
      const auto [at, step] = storage_of(*grid).restored;
      // A step of 0 may be only a placeholder.
      if (at <= watch.valid_at_ || (count == step && step != 0)) continue;
      fail(where,
           "{} was restored from a checkpoint of step {}, but the Program \"{}\" would go on from "
           "step {}, and {}: make the Program an entry of the checkpoint, or call its "
           "set_steps_run",
           describe(*grid), step, each->name(), count,
           located("it uses step_index() or a probe", *watch.uses_.step_index));
    }
  }
}

void StepWatch::run(std::int64_t steps, Where where, Callback<void()> work) {
  if (!has_counters_) return work();
  run_checked(steps, "no step was run", where, [&] {
    work();
    return steps;
  });
}

std::int64_t StepWatch::run_at_most(std::int64_t most, Where where,
                                    Callback<std::pair<std::int64_t, bool>(std::int64_t)> work) {
  std::int64_t done = 0;
  for (bool has_ended = false; !has_ended && done < most;) {
    std::int64_t steps = most - done;
    if (has_probes_) {
      const std::scoped_lock lock(mutex_);
      steps = std::max<std::int64_t>(trial().room_for(std::min(steps, max_tried_steps)), 1);
    }
    run_checked(steps, "the run has stopped before that step", where, [&] {
      std::tie(steps, has_ended) = work(steps);
      return steps;
    });
    done += steps;
  }
  return done;
}

ProbeTrial& StepWatch::trial() {
  if (!trial_ || !trial_->is_current()) trial_ = std::make_shared<ProbeTrial>(programs_);
  return *trial_;
}

void StepWatch::run_checked(std::int64_t steps, const char* outcome, Where where,
                            Callback<std::int64_t()> work) {
  const std::uint64_t now = restores;
  if (steps > 0) check_counts(where);
  if (has_probes_) {
    const std::scoped_lock lock(mutex_);
    trial().run(steps, outcome, where, work);
  } else {
    work();
  }
  if (steps == 0) return;
  for (ProgramState* each : programs_) {
    each->watch.valid_at_.store(now, std::memory_order_relaxed);
    each->watch.is_set_.store(false, std::memory_order_relaxed);
  }
}

void StepWatch::set_count(std::int64_t steps) {
  ProgramState& program = *programs_.front();
  is_set_ = true;
  if (program.steps_run() == steps) return;
  program.set_steps_run(steps);
  for (const ViewRef& series : series_) {
    GridStorage& storage = storage_of(*series->grid);
    const auto guard = storage.device->lock();
    storage.unread_samples.remove(*series);
  }
}

std::vector<std::int64_t> StepWatch::counts() const {
  std::vector<std::int64_t> all;
  all.reserve(programs_.size());
  for (ProgramState* each : programs_) all.push_back(each->steps_run());
  return all;
}

void StepWatch::restore_counts(std::span<const std::int64_t> counts) {
  for (std::size_t k = 0; k < programs_.size(); ++k) {
    StepWatch& watch = programs_[k]->watch;
    watch.set_count(counts[k]);
    watch.is_set_ = false;  // it says nothing of a later checkpoint
    watch.valid_at_ = restore_clock();
  }
}

}  // namespace heddle::detail
