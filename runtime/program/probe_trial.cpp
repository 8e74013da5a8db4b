#include "runtime/program/probe_trial.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle::detail {
namespace {

std::int64_t slots_of(const View& series) { return series.shape[series.shape.rank - 1]; }

}  // namespace

ProbeTrial::ProbeTrial(std::span<ProgramState* const> programs)
    : plans_(programs.front()->plans()) {
  for (ProgramState* program : programs) {
    steps_.push_back({program, {}});
    for (const ViewRef& series : program->watch.series()) {
      if (place_of(*series->grid) == grids_.size()) grids_.push_back(series->grid.get());
    }
  }
  for (Step& step : steps_) add_events(step, *step.program, 1, true);
  before_.resize(grids_.size());
}

bool ProbeTrial::is_current() const { return steps_.front().program->plans() == plans_.lock(); }

std::size_t ProbeTrial::place_of(const Grid& grid) {
  return std::ranges::find(grids_, &grid) - grids_.begin();
}

void ProbeTrial::add_events(Step& step, ProgramState& part, std::int64_t period, bool is_sure) {
  const std::vector<StepUses::Probe>& probes = part.watch.uses().probes;
  auto probe = probes.begin();
  for (std::size_t k = 0; k < part.statements.size(); ++k) {
    const auto* call = std::get_if<Call>(&part.statements[k].action);
    if (probe != probes.end() && probe->statement == k) {
      step.events.push_back({Store{place_of(*probe->series->grid), &*probe}, period});
      ++probe;
    } else if (call != nullptr && call->control) {
      add_events(step, static_cast<ProgramState&>(*call->program),
                 call->control->period_within(period), is_sure && call->is(Control::Kind::every));
    } else if (call != nullptr && is_sure) {
      const auto callee = std::ranges::find(steps_, call->program.get(), &Step::program);
      step.events.push_back(
          {Run{static_cast<std::size_t>(callee - steps_.begin()), call->steps}, period});
    } else if (is_sure) {
      for (const auto& entry : inventory_of_program({&part.statements[k], 1}).grids) {
        if (const std::size_t grid = place_of(*entry.grid); grid < grids_.size())
          step.events.push_back({Read{grid}, period});
      }
    }
  }
}

std::optional<ProbeTrial::Clash> ProbeTrial::try_steps(Step& step, std::int64_t steps) {
  for (; steps > 0 && !step.events.empty(); --steps, ++step.count) {
    for (const auto& [event, period] : step.events) {
      if (step.count % period != 0) continue;
      if (const auto* read = std::get_if<Read>(&event)) {
        unread_[read->grid].clear();
      } else if (const auto* called = std::get_if<Run>(&event)) {
        if (const auto clash = try_steps(steps_[called->program], called->steps)) return clash;
      } else if (const auto [grid, probe] = std::get<Store>(event); !unread_[grid].add(
                     *probe->series, step.count / period % slots_of(*probe->series))) {
        return Clash{step.program, step.count, probe};
      }
    }
  }
  return std::nullopt;
}

void ProbeTrial::leave(const std::vector<UnreadSamples>& unread) const {
  const auto guard = storage_of(*grids_.front()).device->lock_behind_held_work();
  for (std::size_t k = 0; k < grids_.size(); ++k) storage_of(*grids_[k]).unread_samples = unread[k];
}

void ProbeTrial::take_state() {
  for (Step& step : steps_) step.first_count = step.program->steps_run();
  const auto guard = storage_of(*grids_.front()).device->lock_behind_held_work();
  for (std::size_t k = 0; k < grids_.size(); ++k)
    before_[k] = storage_of(*grids_[k]).unread_samples;
  rewind();
}

void ProbeTrial::rewind() {
  for (Step& step : steps_) step.count = step.first_count;
  unread_ = before_;
}

std::int64_t ProbeTrial::room_for(std::int64_t steps) {
  take_state();
  Step& step = steps_.front();
  return try_steps(step, steps) ? step.count - step.first_count : steps;
}

void ProbeTrial::run(std::int64_t steps, const char* outcome, Where where,
                     Callback<std::int64_t()> work) {
  take_state();
  if (const std::optional<Clash> clash = try_steps(steps_.front(), steps)) {
    const auto& [statement, series, line, period] = *clash->probe;
    fail(where,
         "in step {} of \"{}\", {} would overwrite a sample that nothing has read, so {}: {} has "
         "room for {} steps; read it between runs of at most that many, or "
         "make it longer",
         clash->step, clash->program->name(), located("the probe", line), outcome,
         describe(*series), slots_of(*series) * period);
  }
  // The work uses the grids, which counts as reading them.
  try {
    if (const std::int64_t done = work(); done < steps) {
      rewind();
      try_steps(steps_.front(), done);
    }
  } catch (const Error&) {
    leave(before_);
    throw;
  }
  leave(unread_);
}

}  // namespace heddle::detail
