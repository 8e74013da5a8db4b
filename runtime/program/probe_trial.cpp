#include "runtime/program/probe_trial.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle::detail {

bool is_used_by(const Grid& grid, ProgramState& program, std::size_t statement) {
  const StepGraphRef graph = program.plans()->graph();
  return graph->place_of(grid) >= 0 && std::ranges::any_of(graph->users_of(grid), [&](int time) {
           return std::cmp_equal((*graph)[time].statement, statement);
         });
}

ProbeTrial::ProbeTrial(std::span<ProgramState* const> programs)
    : plans_(programs.front()->plans()) {
  for (ProgramState* program : programs) {
    steps_.push_back({program, {}});
    for (const StepUses::Probe& probe : program->watch.uses().probes) {
      const Grid* grid = probe.series->grid.get();
      if (std::ranges::count(grids_, grid) == 0) grids_.push_back(grid);
    }
  }
  for (Step& step : steps_) add_events(step);
  before_.resize(grids_.size());
}

bool ProbeTrial::is_current() const { return steps_.front().program->plans() == plans_.lock(); }

void ProbeTrial::add_events(Step& step) {
  const auto place_of = [&](const GridRef& grid) {
    return static_cast<std::size_t>(std::ranges::find(grids_, grid.get()) - grids_.begin());
  };
  const std::vector<StepUses::Probe>& probes = step.program->watch.uses().probes;
  const std::vector<Statement>& statements = step.program->statements;
  auto probe = probes.begin();
  for (std::size_t k = 0; k < statements.size(); ++k) {
    if (probe != probes.end() && probe->statement == k) {
      step.events.emplace_back(Store{place_of(probe->series->grid), &*probe});
      ++probe;
    } else if (const auto* call = std::get_if<Call>(&statements[k].action)) {
      const auto callee = std::ranges::find(steps_, call->program.get(), &Step::program);
      step.events.emplace_back(Run{static_cast<std::size_t>(callee - steps_.begin()), call->steps});
    } else {
      for (std::size_t grid = 0; grid < grids_.size(); ++grid) {
        if (is_used_by(*grids_[grid], *step.program, k)) step.events.emplace_back(Read{grid});
      }
    }
  }
}

void ProbeTrial::try_steps(Step& step, std::int64_t steps, Where where) {
  for (; steps > 0 && !step.events.empty(); --steps, ++step.count) {
    for (const auto& event : step.events) {
      if (const auto* read = std::get_if<Read>(&event)) {
        unread_[read->grid].clear();
      } else if (const auto* called = std::get_if<Run>(&event)) {
        try_steps(steps_[called->program], called->steps, where);
      } else {
        const auto [grid, probe] = std::get<Store>(event);
        const View& series = *probe->series;
        const std::int64_t slots = series.shape[series.shape.rank - 1];
        if (unread_[grid].add(series, step.count % slots)) continue;
        fail(where,
             "in step {} of \"{}\", {} would overwrite a sample that nothing has read, so no step "
             "was run: {} has room for {} steps; read it between runs of at most that many, or "
             "make it longer",
             step.count, step.program->name(), located("the probe", probe->where), describe(series),
             slots);
      }
    }
  }
}

void ProbeTrial::leave(const std::vector<UnreadSamples>& unread) const {
  const auto guard = storage_of(*grids_.front()).device->lock_behind_held_work();
  for (std::size_t k = 0; k < grids_.size(); ++k) storage_of(*grids_[k]).unread_samples = unread[k];
}

void ProbeTrial::run(std::int64_t steps, Where where, Callback<void()> work) {
  for (Step& step : steps_) step.count = step.program->steps_run();
  auto guard = storage_of(*grids_.front()).device->lock_behind_held_work();
  for (std::size_t k = 0; k < grids_.size(); ++k)
    before_[k] = storage_of(*grids_[k]).unread_samples;
  guard.unlock();
  unread_ = before_;
  try_steps(steps_.front(), steps, where);
  // The work uses the grids, which counts as reading them.
  try {
    work();
  } catch (const Error&) {
    leave(before_);
    throw;
  }
  leave(unread_);
}

}  // namespace heddle::detail
