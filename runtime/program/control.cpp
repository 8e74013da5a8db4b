// Records `when`, `every` and the loops, each as the call of a body.
#include "runtime/program/control.hpp"

#include <heddle/elements/casts.hpp>
#include <heddle/elements/operators.hpp>
#include <heddle/runtime/control.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/scopes.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/control_flow.hpp"

namespace heddle {
namespace detail {
namespace {

void check_outside_kernel(const Control& control, Where where) {
  if (current_scope() != 0)
    fail(where, "{} cannot stand inside a for_each: use if_ or while_ there", control.name());
}

void check_condition(const Expr<bool>& condition, Where where) {
  if (const View* field = node_of(condition)->shaped) {
    fail(where,
         "a condition is one value, but this has one for each cell of {}: reduce it, as with "
         "any(), all() or max(), or choose cells with where()",
         describe(*field));
  }
}

Device device_of_body(std::span<const Statement> body, const Expr<bool>& condition, Where where) {
  const NodeRef node = node_of(condition);
  if (node->has_read) return device_of(node, where);
  return {Inside{}, device_of(inventory_of_program(body), where)};
}

/// A loop that has been recorded, and is yet to be called.
struct Loop {
  Loop(Control kind, Callback<Expr<bool>()> round, Where line)
      : control(std::make_shared<Control>(std::move(kind))), where(line) {
    check_outside_kernel(*control, where);
    const auto record = [&] {
      const Expr<bool> has_ended = round();
      check_condition(has_ended, where);
      const Device device = device_of_body(recorded_statements(), has_ended, where);
      control->stop = make_scalar(device, Type::i32);
      rounds = make_scalar(device, Type::i64);
      const Index earlier{Inside{}, make_read(rounds)};
      const auto number = cast<std::int32_t>(earlier & (Control::round_numbers - 1)) + 1;
      assign(std::array<Assignment, 2>{{{control->stop, node_of(select(has_ended, number, 0))},
                                        {rounds, node_of(earlier + 1)}}},
             where);
    };
    body = std::make_shared<ProgramState>(record, *control);
  }

  void record_call() const {
    assign(control->stop, make_constant(Type::i32, {}), where);
    assign(rounds, make_constant(Type::i64, {}), where);
    append_statement({Call{body, 1, control}, where});
  }

  std::shared_ptr<Control> control;
  Where where;
  ViewRef rounds;
  std::shared_ptr<ProgramState> body;
};

Scalar<std::int64_t> repeat(std::int64_t most, bool must_end, Callback<Expr<bool>()> body,
                            Where where) {
  if (most < 1) fail(where, "repeat_until runs at least one round, so the most cannot be {}", most);
  const Loop loop({.kind = Control::Kind::until, .count = most, .must_end = must_end}, body, where);
  if (is_recording_program()) {
    loop.record_call();
  } else {
    Program([&] { loop.record_call(); }).run(1, where);
  }
  return {Inside{}, loop.rounds};
}

}  // namespace

Scalar<std::int64_t> repeat_at_most(std::int64_t most, Callback<Expr<bool>()> body, Where where) {
  return repeat(most, false, body, where);
}

std::int64_t run_until(const std::shared_ptr<ProgramState>& program, std::int64_t most,
                       Callback<Expr<bool>()> condition, Where where) {
  std::optional<Loop> loop;
  const auto step = [&] {
    append_statement({Call{program, 1}, where});
    return condition();
  };
  const auto record = [&] {
    loop.emplace(Control{.kind = Control::Kind::until, .count = most, .rounds_are_steps = true},
                 step, where)
        .record_call();
  };
  const auto runner = std::make_shared<ProgramState>(record, program->options(), program->name());
  const Control& control = *loop.value().control;
  return program->watch.run_at_most(most, where, [&](std::int64_t steps) {
    loop.value().control->count = steps;
    const std::int64_t first = program->steps_run();
    runner->set_steps_run(first);
    runner->run(1, where);
    device_of(control.stop).wait();
    return std::pair(program->steps_run() - first, has_stopped(control));
  });
}

}  // namespace detail

void when(const Expr<bool>& condition, detail::Callback<void()> body, detail::Where where) {
  const auto control = std::make_shared<detail::Control>();
  detail::check_outside_kernel(*control, where);
  detail::check_condition(condition, where);
  const detail::NodeRef node = detail::node_of(condition);
  if (detail::is_literal(node->op)) return node->bits != 0 ? body() : void();
  if (!detail::is_recording_program())
    return Scalar<bool>(condition, where).get(where) ? body() : void();
  const auto part = std::make_shared<detail::ProgramState>(body, *control);
  if (part->statements.empty()) return;
  control->stop = detail::make_scalar(detail::device_of_body(part->statements, condition, where),
                                      detail::Type::i32);
  detail::assign(control->stop, detail::node_of(cast<std::int32_t>(!condition)), where);
  detail::append_statement({detail::Call{part, 1, control}, where});
}

void every(std::int64_t period, detail::Callback<void()> body, detail::Where where) {
  const auto control = std::make_shared<detail::Control>(
      detail::Control{.kind = detail::Control::Kind::every, .count = period});
  detail::check_outside_kernel(*control, where);
  if (!detail::nesting().is_in_program)
    detail::fail(where, "every belongs in a Program's body, which has steps");
  if (period < 1) detail::fail(where, "every takes a period of 1 or more steps, not {}", period);
  if (period == 1) return body();
  step_index(where);  // so that a restart minds the count
  const auto part = std::make_shared<detail::ProgramState>(body, *control);
  if (!part->statements.empty()) detail::append_statement({detail::Call{part, 1, control}, where});
}

Scalar<std::int64_t> repeat_until(std::int64_t most, detail::Callback<Expr<bool>()> body,
                                  detail::Where where) {
  return detail::repeat(most, true, body, where);
}

}  // namespace heddle
