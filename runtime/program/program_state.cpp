#include "runtime/program/program_state.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/private_grids.hpp"
#include "elements/recorder.hpp"
#include "elements/stage_signs.hpp"
#include "generator/graph/from_statements.hpp"
#include "runtime/device/exit.hpp"
#include "runtime/distributed/distributed_program.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/dump.hpp"
#include "runtime/program/joined_source.hpp"
#include "runtime/program/report.hpp"
#include "runtime/program/routine.hpp"
#include "runtime/tuning/trial_run.hpp"
#include "runtime/tuning/tuner.hpp"

namespace heddle::detail {
namespace {

/// Planning, running and freeing each recurse once for each level.
constexpr int max_call_depth = 64;
/// Each takes two of a kernel's arguments.
constexpr int max_gates = 8;
/// Later stretches of a run seldom have other kernels.
constexpr std::int64_t listed_stretches = 64;

std::uint64_t revision_of(const Inventory& inventory) {
  std::uint64_t sum = 0;
  for (const auto& entry : inventory.grids) sum += entry.grid->revision;
  return sum;
}

/// A kernel's loops may depend on the values that a step leaves.
bool may_repeat_steps(const StepGraph& graph) {
  bool has_loop = false;
  for (const GraphNode& node : graph.nodes()) {
    if (node.items == nullptr) continue;
    for_each_action(node.items->body,
                    [&](const Action& action) { has_loop |= action.kind == Action::Kind::loop; });
  }
  return !has_loop;
}

/// Makes the device's buffers hold the grids' values, and changes none of those.
void settle(const ProgramPlans& plans) {
  std::vector<Inventory::Entry> grids = plans.inventory().grids;
  for (auto& entry : grids) entry.written = false;
  const auto guard = plans.device()->lock();
  use_grids(*plans.device(), grids, [] {});
}

}  // namespace

ProgramState::ProgramState(Callback<void()> body, const Options& options, std::string name)
    : options_(options), name_(std::move(name)) {
  record(body, nullptr);
  made_at = tick_tie_clock();
  set_up();
}

ProgramState::ProgramState(Callback<void()> body, const Control& control) : is_body_(true) {
  record(body, &control);
}

ProgramState::ProgramState(std::shared_ptr<ProgramState> original, const ProgramForm& form)
    : options_(original->options_),
      private_grids_(original->private_grids_),
      original_(std::move(original)),
      gates_(form.gates),
      is_quiet_(form.is_quiet),
      name_(original_->name_) {
  statements = original_->statements;
  made_at = original_->made_at;
  options_.checked = form.checked;
  options_.check_nan = form.check_nan;
  set_up();
}

void ProgramState::record(Callback<void()> body, const Control* control) {
  const std::uint64_t older = GridStorage::last_serial;
  StepUses uses;
  statements = record_program(
      [&] {
        body();
        uses = step_uses();
      },
      control);
  watch.start(*this, std::move(uses));
  // A field from before the body has values from then, or memory that the user reaches.
  private_grids_ = private_grids(statements);
  std::erase_if(private_grids_,
                [&](const Grid* grid) { return storage_of(*grid).serial <= older; });
  for (const Statement& statement : statements) {
    needs_host_ |= std::holds_alternative<RoutineCall>(statement.action);
    const auto* call = std::get_if<Call>(&statement.action);
    if (call == nullptr) continue;
    const auto& callee = static_cast<ProgramState&>(*call->program);
    needs_host_ |= callee.needs_host_ || call->is(Control::Kind::until);
    runs_programs_ |= callee.runs_programs_ || !call->control;
  }
  needs_host_ |= is_body_ && !inventory_of_program(statements).numbers.empty();
}

bool ProgramState::can_gate(const Call& call) const {
  if (!call.control || !call.control->stop) return false;
  const auto& body = static_cast<ProgramState&>(*call.program);
  const DeviceState& device = *storage_of(*call.control->stop->grid).device;
  // The host counts the steps of a Program, and only a loop tells it afterwards what has run.
  return !body.needs_host_ && !(body.runs_programs_ && call.is(Control::Kind::when)) &&
         gates_ < max_gates && !device.ranks && device.target().architecture != Architecture::fpga;
}

void ProgramState::add_callee(int statement, const Call& call) {
  auto& callee = static_cast<ProgramState&>(*call.program);
  const int gates = gates_ + static_cast<int>(can_gate(call));
  if (!callee.plans_) {
    callee.options_ = options_;
    callee.gates_ = gates;
    callee.name_ = name_;
    callee.made_at = made_at;
    callee.set_up();
  }
  calls_.push_back(statement);
  callees_.push_back(callee.for_caller(options_, gates));
  if (call.is(Control::Kind::every)) periods_.push_back(call.control->count);
  call_depth_ = std::max(call_depth_, callees_.back()->call_depth_ + 1);
  if (call_depth_ > max_call_depth) {
    fail(statements[statement].where,
         "Programs run each other more than {} deep: record the statements in one", max_call_depth);
  }
}

void ProgramState::set_up() {
  for (int statement = 0; statement < std::ssize(statements); ++statement) {
    const auto& action = statements[statement].action;
    if (std::holds_alternative<RoutineCall>(action)) routines_.push_back(statement);
    const auto* call = std::get_if<Call>(&action);
    if (call != nullptr && !(is_quiet_ && call->is(Control::Kind::every)))
      add_callee(statement, *call);
  }
  plan({});
  if (plans_->device() && plans_->device()->ranks && !LocalFields::are_wanted()) {
    distributed_on_ = plans_->device();
  }
}

ProgramState::ProgramState(StepGraphRef share, const Options& options, std::string name,
                           const Coordinates& rim)
    : options_(options), share_(std::move(share)), rim_(rim), name_(std::move(name)) {
  plan({});
}

void ProgramState::tie() {
  if (is_body_) return;  // its Program follows for it
  tie_program(shared_from_this(), plans_->inventory());
  departure_ = departure_from(plans_->inventory(), *this);
}

std::shared_ptr<ProgramState> ProgramState::for_caller(const Options& caller, int gates) {
  ProgramForm wanted = form();
  wanted.gates = gates;
  if (!options_.check_nan && (caller.checked || caller.check_nan)) {
    wanted.checked = true;
    wanted.check_nan = caller.check_nan;
  }
  if (wanted == form()) return shared_from_this();
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<ProgramState> other = forms_[wanted].lock();
  if (!other) {
    forms_[wanted] = other = std::make_shared<ProgramState>(shared_from_this(), wanted);
    other->tie();
  }
  return other;
}

ProgramState* ProgramState::quiet_form() {
  if (periods_.empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!quiet_) {
    ProgramForm quiet = form();
    quiet.is_quiet = true;
    // This owns the form, which therefore must not own this.
    const std::shared_ptr<ProgramState> original(std::shared_ptr<void>(),
                                                 original_ ? original_.get() : this);
    quiet_ = std::make_shared<ProgramState>(original, quiet);
    quiet_->tie();
  }
  return quiet_.get();
}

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

ProgramState::~ProgramState() {
  quiet_.reset();
  if (!plans_ || !plans_->device()) return;
  if (!share_ && !is_body_) untie_program(*this, plans_->inventory());
  const auto guard = plans_->device()->lock();
  try {
    if (!is_exiting()) restore_order();
  } catch (const Error& error) {
    // The fields outlive this, so whoever uses them next is told.
    for (const int place : displaced_by_->streamed()) {
      storage_of(*displaced_by_->inventory().grids[place].grid).settle = [error] { throw error; };
    }
    return;
  }
  take_displacement();
}

StepGraphRef ProgramState::graph_for(Inventory inventory, const Options& options,
                                     const Target& target) {
  if (share_) return share_;
  for (auto& entry : inventory.grids)
    entry.is_private = std::ranges::count(private_grids_, entry.grid.get()) > 0;
  const auto is_on_ranks = [](const auto& entry) {
    return storage_of(*entry.grid).device->ranks != nullptr;
  };
  const bool is_whole = std::ranges::none_of(inventory.grids, is_on_ranks);
  const auto body_of = [&](int statement) {
    if (!std::ranges::binary_search(calls_, statement)) return CalledBody{};
    const std::shared_ptr<ProgramPlans> callee = callee_of(statement).plans();
    return CalledBody{callee->graph_with_calls(),
                      is_whole && !options.checked && callee->options() == options};
  };
  return graph_of_program(statements, std::move(inventory), options, target,
                          is_whole ? Sharing::on : Sharing::off, body_of);
}

void ProgramState::plan(std::optional<Tuning> tuning) {
  Inventory inventory = share_ ? share_->inventory() : inventory_of_program(statements);
  const bool is_empty = share_ ? share_->size() == 0 : statements.empty();
  const auto device =
      is_empty ? nullptr : device_of(inventory, share_ ? Where{} : statements.back().where);
  const std::uint64_t revision = revision_of(inventory);
  const Options options = device ? device->with_checks(options_) : options_;
  refuse_unclear_stages(statements, true);
  // Callers know this Program by its graph, so a new name or tuning keeps that.
  const bool is_current = plans_ && revision_of(plans_->inventory()) == revision_;
  StepGraphRef graph =
      is_current ? plans_->graph_with_calls()
                 : graph_for(std::move(inventory), options, device ? device->target() : Target{});
  plans_ = std::make_shared<ProgramPlans>(PlanRequest{.graph = std::move(graph),
                                                      .name = name_,
                                                      .options = options,
                                                      .inspection = inspection_for(name_),
                                                      .wants_analysis = is_profiling(),
                                                      .rim = rim_,
                                                      .is_share = share_ != nullptr,
                                                      .gates = gates_},
                                          device);
  revision_ = revision;
  if (!share_ && !weak_from_this().expired()) tie();  // a new rule may read another field
  try {
    if (const auto chosen = tuning ? tuning : stored_tuning(*plans_))
      plans_ = plans_->variant(chosen);
  } catch (const Error&) {
    // A stored tuning that does not fit is as good as none.
  }
}

void ProgramState::plan_again_if_changed() {
  if (revision_of(plans_->inventory()) != revision_) plan(plans_->tuning());
}

void ProgramState::begin_run(Where where) {
  plan_again_if_changed();
  TiedProgram& own = original_ ? *original_ : *this;
  if (std::min<std::uint64_t>(own.moved_at, own.left_behind_at) > own.ran_at &&
      own.failure.empty()) {
    own.failure =
        "it was moved, but one of its fields stayed and gave its values to another that it uses";
  }
  if (const std::string& cause = own.failure.empty() ? departure_ : own.failure; !cause.empty())
    fail(where, "the Program \"{}\" must be made again: {}", name_, cause);
  own.ran_at.store(tie_clock(), std::memory_order_relaxed);
}

ProgramState& ProgramState::callee_of(int statement) {
  return *callees_[std::ranges::lower_bound(calls_, statement) - calls_.begin()];
}

std::vector<int> ProgramState::remaining_calls(const ProgramPlans& plans) const {
  std::vector<int> calls = calls_;
  std::erase_if(calls, [&](int statement) { return !plans.calls_at(statement); });
  return calls;
}

std::shared_ptr<ProgramPlans> ProgramState::plans() {
  const std::scoped_lock lock(mutex_);
  plan_again_if_changed();
  return plans_;
}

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

std::string ProgramState::name() {
  const std::scoped_lock lock(mutex_);
  return name_;
}

void ProgramState::set_name(std::string_view name) {
  std::unique_lock lock(mutex_);
  name_ = name;
  plan(plans_->tuning());
  std::vector<std::shared_ptr<ProgramState>> parts{quiet_};
  for (const auto& [form, other] : forms_) parts.push_back(other.lock());
  lock.unlock();
  for (const int statement : calls_) {
    if (const Call& call = call_at(statement); call.control && !original_)
      parts.push_back(std::static_pointer_cast<ProgramState>(call.program));
  }
  for (const auto& part : parts) {
    if (part) part->set_name(name);
  }
}

std::int64_t ProgramState::steps_run() {
  const auto device = plans()->device();
  const auto guard =
      device ? device->lock_behind_held_work() : std::unique_lock<std::recursive_mutex>();
  return step_count();
}

void ProgramState::set_steps_run(std::int64_t steps) {
  const auto device = plans()->device();
  const auto guard = device ? device->lock() : std::unique_lock<std::recursive_mutex>();
  step_count() = steps;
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
    if (const HaloWait halos = send_halos(false)) halos();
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
