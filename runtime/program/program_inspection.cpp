// What a Program tells of itself, and finds out by trial runs.
#include <algorithm>

#include "runtime/distributed/distributed_program.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/joined_source.hpp"
#include "runtime/program/program_state.hpp"
#include "runtime/program/report.hpp"
#include "runtime/tuning/trial_run.hpp"
#include "runtime/tuning/tuner.hpp"

namespace heddle::detail {
namespace {

/// Later stretches of a run seldom have other kernels.
constexpr std::int64_t listed_stretches = 64;

/// A kernel's loops, and the places that its atomics hand out, may depend on the values that a step
/// leaves.
bool may_repeat_steps(const StepGraph& graph) {
  bool depends = false;
  for (const GraphNode& node : graph.nodes()) {
    if (node.items == nullptr) continue;
    for_each_action(node.items->body, [&](const Action& action) {
      depends |=
          action.kind == Action::Kind::loop || (action.node && action.node->op == Op::atomic);
    });
  }
  return !depends;
}

/// Makes the device's buffers hold the grids' values, and changes none of those.
void settle(const ProgramPlans& plans) {
  std::vector<Inventory::Entry> grids = plans.inventory().grids;
  for (auto& entry : grids) entry.written = false;
  const auto guard = plans.device()->lock();
  use_grids(*plans.device(), grids, [] {});
}

}  // namespace

std::string ProgramState::source(std::optional<std::int64_t> steps,
                                 std::optional<Dialect> dialect) {
  JoinedSource text;
  add_source(text, steps, dialect);
  return text.text();
}

void ProgramState::add_source(JoinedSource& text, std::optional<std::int64_t> steps,
                              std::optional<Dialect> dialect) {
  if (!steps) return add_own_source(text, steps, dialect);
  for_each_stretch(*steps, listed_stretches, [&](ProgramState& form, std::int64_t length) {
    form.add_own_source(text, length, dialect);
  });
}

void ProgramState::add_own_source(JoinedSource& text, std::optional<std::int64_t> steps,
                                  std::optional<Dialect> dialect) {
  if (steps == 0 || !text.is_first_visit(this, steps.value_or(0))) return;
  if (dialect) {
    text.add(plan_in(*dialect));
  } else if (!steps) {
    text.add(plans()->sweeps().plan());
  } else {
    const std::scoped_lock lock(mutex_);
    plan_again_if_changed();
    for (const Executable* each : plans_->route(*steps).executables()) text.add(each->plan());
  }
  for (const int statement : dialect ? calls_ : remaining_calls(*plans())) {
    callee_of(statement).add_own_source(
        text, steps ? std::optional(call_at(statement).steps) : steps, dialect);
  }
}

Plan ProgramState::plan_in(Dialect dialect) {
  const std::shared_ptr<ProgramPlans> current = plans();
  const Target target =
      target_in(dialect, current->device() ? current->device()->target() : Target{});
  return make_plan({.graph = graph_for(current->inventory(), current->options(), target),
                    .name = name(),
                    .options = current->options(),
                    .gates = gates_},
                   target);
}

void ProgramState::tune(double seconds) {
  if (ProgramState* quiet = quiet_form()) return quiet->tune(seconds);
  const std::vector<int> calls = remaining_calls(*plans());
  for (const int statement : calls)
    callee_of(statement).tune(seconds / static_cast<double>(calls.size()));
  if (distributed_on_) {
    const auto guard = distributed_on_->lock();
    return distributed_program().tune(seconds);
  }
  const std::shared_ptr<ProgramPlans> untuned = plans()->variant({});
  if (untuned->options().checked || !is_safe_to_try(*untuned->graph()) ||
      untuned->sweeps().source().empty() || !untuned->device()->may_tune())
    return;
  settle(*untuned);
  const Tuning tuning =
      detail::tune(*untuned, {seconds, steps_run(), may_repeat_steps(*untuned->graph())});
  store_tuning(*untuned, tuning);
  const std::scoped_lock lock(mutex_);
  plan(tuning);
}

std::string ProgramState::report() {
  ProgramState* const quiet = quiet_form();
  return quiet == nullptr
             ? own_report()
             : quiet->own_report() + "In a step in which an every is due:\n" + own_report();
}

std::string ProgramState::own_report() {
  if (distributed_on_) {
    const auto guard = distributed_on_->lock();
    std::string text = distributed_program().report();
    for (const int statement : calls_) text += callee_of(statement).report();
    return text;
  }
  const std::shared_ptr<ProgramPlans> current = plans(),
                                      analysed = current->variant(current->tuning(), true);
  if (!analysed->device()) return "";
  DeviceState& device = *analysed->device();
  const std::vector<int> calls = remaining_calls(*analysed);
  const Tuning choices = analysed->choices();
  // Long enough to be tiled, and to warm the device up.
  const std::int64_t steps = choices.tile ? choices.tile->depth * ceil_div(32, choices.tile->depth)
                             : may_repeat_steps(*analysed->graph()) ? 4
                                                                    : 1;
  const Route route = analysed->route(steps);
  const bool is_checked = analysed->options().checked;
  const bool is_timed =
      device.backend().can_run() && is_safe_to_try(*analysed->graph()) && !is_checked;
  if (is_timed) measured_bandwidth(device);
  std::vector<std::shared_ptr<PlanTimes>> times;
  const auto start_timing = [&] {
    times.clear();
    for (Executable* each : route.executables()) times.push_back(each->start_timing(device));
  };
  start_timing();
  if (is_timed) {
    route.prepare(device);
    settle(*analysed);
    TrialRun trial(*analysed, steps_run());
    trial.run(*analysed, route);
    start_timing();
    trial.run(*analysed, route);
  }
  std::string text;
  for (const auto& each : times) text += report_of(*each);
  if (is_checked) {
    text += "  Not timed: it is checked.\n";
  } else if (!is_safe_to_try(*analysed->graph()) && calls.empty()) {
    text +=
        "  Not timed: a trial step could print, or take a subscript out of range. HEDDLE_PROFILE=1 "
        "times real runs.\n";
  }
  for (const int statement : calls) text += callee_of(statement).report();
  return text;
}

}  // namespace heddle::detail
