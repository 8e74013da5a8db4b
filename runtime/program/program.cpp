#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/scopes.hpp"
#include "runtime/export/outline.hpp"
#include "runtime/program/control.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle {
namespace detail {
namespace {

ProgramState& live_state(const std::shared_ptr<ProgramState>& handle, Where where = {}) {
  if (!handle) fail(where, "this Program has been moved from");
  return *handle;
}

}  // namespace

Recording& recording_of(const Program& program) { return live_state(Inside::handle(program)); }

}  // namespace detail

Program::Program(detail::Callback<void()> body, const Options& options)
    : handle_(std::make_shared<detail::ProgramState>(body, options)) {
  handle_->tie();
}

Program& Program::operator=(Program&& other) {  // NOLINT(performance-noexcept-move-constructor)
  if (handle_ == other.handle_) return *this;
  // There the fields beside it would be assigned at each step, and the Program only once.
  if (handle_) detail::require_not_recording("replacing a Program", {});
  handle_ = std::move(other.handle_);
  if (handle_) handle_->moved_at = detail::tick_tie_clock();
  return *this;
}

void Program::run(std::int64_t steps, detail::Where where) const {
  if (steps < 0) detail::fail(where, "run() takes 0 or more steps, not {}", steps);
  if (detail::current_scope() != 0) detail::fail(where, "a Program cannot run inside a for_each");
  detail::ProgramState& state = detail::live_state(handle_, where);
  if (detail::is_recording_program()) {
    if (const detail::Control* control = detail::nesting().condition;
        control != nullptr && state.watch.has_probes()) {
      detail::fail(where,
                   "a Program with a probe cannot run in a {}, since its samples are counted "
                   "ahead: use every or run_until, or probe outside it",
                   control->name());
    }
    return detail::append_statement({detail::Call{handle_, steps}, where});
  }
  state.watch.run(steps, where, [&] { state.run(steps, where); });
}

std::int64_t Program::run_until(std::int64_t most, detail::Callback<Expr<bool>()> condition,
                                detail::Where where) const {
  detail::require_not_recording("run_until()", where);
  if (most < 0) detail::fail(where, "run_until() takes 0 or more steps, not {}", most);
  detail::live_state(handle_, where);
  return detail::run_until(handle_, most, condition, where);
}

std::int64_t Program::steps_run() const { return detail::live_state(handle_).steps_run(); }

void Program::set_steps_run(std::int64_t steps, detail::Where where) {
  detail::require_not_recording("set_steps_run()", where);
  if (steps < 0 || steps > detail::max_step_count)
    detail::fail(where, "a Program counts 0 to {} steps, not {}", detail::max_step_count, steps);
  detail::live_state(handle_, where).watch.set_count(steps);
}

std::string Program::source() const { return detail::live_state(handle_).source({}, {}); }

std::string Program::source(std::int64_t steps) const {
  return detail::live_state(handle_).source(std::max<std::int64_t>(steps, 0), {});
}

std::string Program::source(Dialect dialect) const {
  return detail::live_state(handle_).source({}, dialect);
}

void Program::tune(double seconds, detail::Where where) {
  detail::require_not_recording("tune()", where);
  if (!(seconds >= 0)) detail::fail(where, "tune() takes 0 or more seconds, not {}", seconds);
  detail::ProgramState& state = detail::live_state(handle_, where);
  state.watch.run(0, where, [&] { state.tune(seconds); });
}

std::string Program::report(detail::Where where) const {
  detail::require_not_recording("report()", where);
  detail::ProgramState& state = detail::live_state(handle_, where);
  std::string text;
  state.watch.run(0, where, [&] { text = state.report(); });
  return text;
}

std::string Program::name() const { return detail::live_state(handle_).name(); }

void Program::set_name(std::string_view name) { detail::live_state(handle_).set_name(name); }

Index step_index(detail::Where where) { return {detail::Inside{}, detail::step_index_node(where)}; }

}  // namespace heddle
