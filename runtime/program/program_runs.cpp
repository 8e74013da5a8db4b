// How a Program runs its steps.
#include <algorithm>

#include "runtime/distributed/distributed_program.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/program_state.hpp"
#include "runtime/program/routine.hpp"

namespace heddle::detail {

void ProgramState::for_each_stretch(std::int64_t steps, std::int64_t most,
                                    Callback<void(ProgramState&, std::int64_t)> visit) {
  ProgramState* const quiet = quiet_form();
  if (quiet == nullptr) return visit(*this, steps);
  for (std::int64_t step = steps_run(); steps > 0 && most > 0; --most) {
    std::int64_t until_due = steps;
    for (const std::int64_t period : periods_)
      until_due = std::min(until_due, (period - step % period) % period);
    const std::int64_t length = std::max<std::int64_t>(until_due, 1);
    visit(until_due > 0 ? *quiet : *this, length);
    step += length;
    steps -= length;
  }
}

/// Builds this Program and all that it calls, so that no build fails in the middle of a step.
PreparedRun ProgramState::prepare(std::int64_t steps, Where where) {
  const std::scoped_lock lock(mutex_);
  begin_run(where);
  PreparedRun prepared{&step_count(), plans_, plans_->route(steps)};
  while (plans_->device()) {
    try {
      prepared.route.prepare(*plans_->device());
      const std::shared_ptr<ProgramPlans> lighter = plans_->lightened_for(prepared.route);
      if (!lighter) break;
      plans_ = lighter;
    } catch (const GroupTooLarge& error) {
      plans_ = plans_->fitted_to(error);
    }
    prepared.plans = plans_;
    prepared.route = plans_->route(steps);
  }
  for (const InlinedProgram& inlined : plans_->inlined()) {
    ProgramState* callee = this;
    for (const int statement : inlined.calls) callee = &callee->callee_of(statement);
    const std::scoped_lock callee_lock(callee->mutex_);
    callee->begin_run(where);
    prepared.inlined_counts.push_back(&callee->step_count());
  }
  for (const int statement : remaining_calls(*plans_)) {
    const Call& call = call_at(statement);
    ProgramState& callee = callee_of(statement);
    prepared.callees.emplace_back(callee.prepare(call.steps, where)).site = {
        statement, statements[statement].where, call.control, callee.gates_ > gates_,
        &callee.last_rounds_};
  }
  for (const int statement : routines_) {
    const auto& call = prepared.routines[statement] =
        std::get<RoutineCall>(statements[statement].action);
    const auto guard = plans_->device()->lock();
    call.routine->prepare(*plans_->device());
  }
  return prepared;
}

std::map<std::int64_t, std::int64_t> ProgramState::second_buffers(std::int64_t steps) {
  const std::scoped_lock lock(mutex_);
  std::map<std::int64_t, std::int64_t> counts;
  const auto add = [&](const Executable& executable) {
    const std::vector<std::int64_t>& sizes = executable.plan().spare_bytes;
    for (const std::int64_t size : sizes)
      counts[size] = std::max<std::int64_t>(counts[size], std::ranges::count(sizes, size));
  };
  add(plans_->sweeps());
  // A route depends on the memory that is free, and ranks must agree.
  if (distributed_on_) return counts;
  for (const Executable* executable : plans_->route(steps).executables()) add(*executable);
  return counts;
}

bool ProgramState::gather(std::int64_t steps, Where where) {
  std::unique_lock lock(mutex_);
  begin_run(where);
  const std::shared_ptr<ProgramPlans> plans = plans_;
  if (steps == 0 || !plans->device()) return false;
  DeviceState& device = *plans->device();
  auto guard = device.lock_behind_held_work();
  const std::int64_t in_a_row = gathered_.steps_in_a_row(device), rest = gathered_.last_rest();
  if (in_a_row == 0) {
    gathered_.start_anew();
    return false;
  }
  if (gathered_.has_routes_for(*plans)) return gathered_.try_add(device, steps);
  guard.unlock();
  const std::int64_t pass = plans->steps_worth_gathering(in_a_row + steps);
  lock.unlock();
  if (pass == 1 || steps % pass == 0) return false;
  GatheredSteps::Routes routes{prepare(pass, where), prepare(1, where), prepare(rest, where)};
  guard = device.lock();
  // A driver's limit, or another thread, may have made it plan again meanwhile.
  if (routes.pass.plans != routes.rest.plans) return false;
  gathered_.take_routes(std::move(routes));
  return gathered_.try_add(device, steps);
}

DistributedProgram& ProgramState::distributed_program() {
  if (const std::shared_ptr<ProgramPlans> whole = plans();
      !distributed_ || distributed_->whole() != whole) {
    distributed_.reset();
    distributed_statements_ = statements;
    for (std::size_t k = 0; k < calls_.size(); ++k)
      std::get<Call>(distributed_statements_[calls_[k]].action).program = callees_[k];
    distributed_ = std::make_unique<DistributedProgram>(distributed_statements_, whole, name());
  }
  return *distributed_;
}

void ProgramState::run(std::int64_t steps, Where where) {
  if (periods_.empty()) return run_stretch(steps, where);
  const std::scoped_lock lock(stretch_mutex_);
  if (steps != 1) run_stretch(0, where);  // so that no build fails later
  if (steps == 0) quiet_form()->run_stretch(0, where);
  for_each_stretch(steps, steps, [&](ProgramState& form, std::int64_t length) {
    form.run_stretch(length, where);
  });
}

void ProgramState::run_stretch(std::int64_t steps, Where where) {
  if (!distributed_on_) {
    if (!periods_.empty() || !gather(steps, where))
      run(
          steps, [](bool /*is_displaced*/) { return HaloWait(); }, where);
    return;
  }
  const auto guard = distributed_on_->lock();
  std::unique_lock lock(mutex_);
  begin_run(where);
  lock.unlock();
  distributed_program().run(steps, step_count(), where);
}

void ProgramState::run(std::int64_t steps, Callback<HaloWait(bool)> send_halos, Where where) {
  const PreparedRun prepared =
      prepare(std::max<std::int64_t>(steps, 1), where);  // so run(0) builds
  DeviceState* device = prepared.plans->device().get();
  if (steps == 0) return;
  if (device == nullptr) {
    // A rank with nothing to compute may still have cells that others need.
    if (const HaloWait halos = send_halos(false)) halos({});
    return;
  }
  const auto guard = device->lock();
  const auto work = [&] {
    const auto runs = [](const Route::Leg& leg) { return leg.repeats > 0; };
    if (!prepared.callees.empty() || std::ranges::count_if(prepared.route.legs, runs) > 1)
      prepared.reserve_spares();
    bool is_displaced = take_displacement();
    try {
      HaloWait halos = send_halos(is_displaced);
      prepared.run(is_displaced, &halos);
    } catch (...) {
      if (is_displaced) leave_displaced(prepared.plans);
      throw;
    }
    if (is_displaced) leave_displaced(prepared.plans);
  };
  use_grids(*device, prepared.plans->inventory().grids, work, prepared.plans.get());
  gathered_.follow(*device, prepared);
}

/// The next run goes on from there, and anything else that uses the fields first puts them in
/// order.
void ProgramState::leave_displaced(const std::shared_ptr<ProgramPlans>& plans) {
  displaced_by_ = plans;
  bool is_shared = false;
  for (const int place : plans->streamed()) {
    GridStorage& storage = storage_of(*plans->inventory().grids[place].grid);
    storage.settle = [this] { restore_order(); };
    storage.unsettled_by = plans.get();
    is_shared = is_shared || storage.home;
  }
  if (is_shared) restore_order();
}

bool ProgramState::take_displacement() {
  const std::shared_ptr<ProgramPlans> plans = std::exchange(displaced_by_, nullptr);
  if (!plans) return false;
  for (const int place : plans->streamed()) {
    GridStorage& storage = storage_of(*plans->inventory().grids[place].grid);
    storage.settle = nullptr;
    storage.unsettled_by = nullptr;
  }
  return true;
}

void ProgramState::restore_order() {
  bool is_displaced = displaced_by_ != nullptr;
  if (is_displaced) displaced_by_->restore_order(is_displaced);
  take_displacement();
}

}  // namespace heddle::detail
