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
#include "runtime/program/dump.hpp"
#include "runtime/program/report.hpp"
#include "runtime/tuning/tuner.hpp"

namespace heddle::detail {
namespace {

/// Planning, running and freeing each recurse once for each level.
constexpr int max_call_depth = 64;
/// Each takes two of a kernel's arguments.
constexpr int max_gates = 8;

std::uint64_t revision_of(const Inventory& inventory) {
  std::uint64_t sum = 0;
  for (const auto& entry : inventory.grids) sum += entry.grid->revision;
  return sum;
}

}  // namespace

ProgramState::ProgramState(Callback<void()> body, const Options& options, std::string name)
    : options_(options), name_(std::move(name)) {
  record(body, nullptr);
  made_at = tick_tie_clock();
  set_up();
}

ProgramState::ProgramState(Callback<void()> body, const Options& options, std::string name,
                           std::span<const Grid* const> unseen)
    : options_(options), is_derived_(true), name_(std::move(name)) {
  record(body, nullptr);
  private_grids_.insert(private_grids_.end(), unseen.begin(), unseen.end());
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
                           const Coordinates& rim, const WantedCells& wanted)
    : options_(options),
      share_(std::move(share)),
      rim_(rim),
      wanted_(wanted),
      name_(std::move(name)) {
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
  if (!is_derived_) refuse_unclear_stages(statements, true);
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
                                                      .gates = gates_,
                                                      .wanted = wanted_},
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

}  // namespace heddle::detail
