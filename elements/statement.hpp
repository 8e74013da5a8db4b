// What the recorder produces, and the generator and the interpreter consume.
#pragma once

#include <heddle/elements/control.hpp>
#include <optional>

#include "elements/node.hpp"

namespace heddle::detail {

struct Action;
using Actions = std::vector<Action>;

/// One step of a kernel written for one work-item.
struct Action {
  enum class Kind : std::uint8_t { evaluate, branch, loop, jump };
  Kind kind = Kind::evaluate;
  /// evaluate: the pinned node, which takes its value or has its effect here.
  /// branch: the condition.
  /// loop: the counter, whose operands are begin, end and step. Without one, it ends by a jump.
  NodeRef node = {};
  Actions body = {};
  Actions otherwise = {};
  Jump jump = Jump::break_loop;
  Where where = {};
};

inline bool is_load(const Action& action) {
  return action.kind == Action::Kind::evaluate && action.node->op == Op::load;
}

/// The line of the statement that the first action belongs to. A load has none of its own.
Where line_of_first(std::span<const Action> actions, Where otherwise);
/// The Grid or the Scratch of a load, store or atomic; or null.
const void* memory_of(const Node& access);
/// Such as `field "u" (100)` or `a LocalArray (64)`.
std::string describe_memory(const Node& access);

/// Visits each action before those that it holds.
void for_each_action(std::span<const Action> actions, Callback<void(const Action&)> visit);

/// Along one axis of a `for_each`.
inline constexpr std::int64_t max_item_count = std::int64_t{1} << 48;

struct Handover;

/// A `for_each` or a `for_each_group`.
struct ItemKernel {
  int rank = 1;
  /// Of groups if there is a group size, else of items. Each is an i64 number.
  std::vector<NodeRef> counts;
  std::optional<Shape> group_size;
  Actions body;
  /// One plan for a kernel that runs now serves all counts up to these.
  std::array<std::int64_t, 3> most{};
  /// Set if it belongs to `inject`, or to a probe at points.
  std::shared_ptr<const Handover> handover = {};
  /// Such a kernel has another form on each kind of device, so none has a derivative.
  bool is_over_particles = false;
};

/// `target = value` over the target's shape; or, for a reduction, over the value's.
struct FieldAssignment {
  ViewRef target;
  NodeRef value;
  std::optional<ReductionKind> reduction;

  const Shape& shape() const { return reduction ? value->shaped->shape : target->shape; }
};

struct Exchange {
  GridRef a;
  GridRef b;
};

struct Recording;

/// How often a body of statements runs.
struct Control {
  enum class Kind : std::uint8_t { when, every, until };
  /// A loop's rounds are numbered modulo this, from 1.
  static constexpr int round_numbers = 64;

  Kind kind = Kind::when;
  std::int64_t count = 0;  // every: the period. until: the most rounds
  /// An i32 that is 0 while the body is to run. A loop's last round leaves its number there.
  ViewRef stop = {};
  bool must_end = false;          // within `count` rounds
  bool rounds_are_steps = false;  // so that `step_index()` goes up with them

  /// How many steps lie between two runs of the body, if so many lie between those of its caller.
  std::int64_t period_within(std::int64_t outer) const;
  const char* name() const {
    return std::array{
        "when", "every",
        rounds_are_steps ? "run_until" : "repeat_until"}[static_cast<std::size_t>(kind)];
  }
};

/// Another Program's `run`; or, with a control, a body that belongs to this Program.
struct Call {
  std::shared_ptr<Recording> program;
  std::int64_t steps = 0;
  std::shared_ptr<const Control> control = {};

  bool is(Control::Kind kind) const { return control && control->kind == kind; }
};

class Routine;

/// Work that another library queues.
struct RoutineCall {
  std::shared_ptr<Routine> routine;
  std::vector<ViewRef> reads;
  std::vector<ViewRef> writes;
};

struct Substitute;

struct Statement {
  std::variant<FieldAssignment, ItemKernel, Exchange, Call, RoutineCall> action;
  Where where;
  std::shared_ptr<const Substitute> substitute = {};  // for this and some that follow
};

/// The body of a Program.
struct Recording {
  std::vector<Statement> statements;
};

/// Visits a Program's statements, with those of its controls' bodies.
template <class Statements, class Visit>
void for_each_own_statement(Statements& statements, const Visit& visit) {
  for (auto& statement : statements) {
    visit(statement);
    if (const auto* call = std::get_if<Call>(&statement.action); call != nullptr && call->control)
      for_each_own_statement(call->program->statements, visit);
  }
}

}  // namespace heddle::detail
