#include "elements/recorder.hpp"

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/outer_reads.hpp"
#include "elements/scopes.hpp"

namespace heddle::detail {
namespace {

std::atomic<std::uint64_t> next_program = first_program;

struct OpenProgram;
thread_local OpenProgram* open_program = nullptr;

struct OpenProgram {
  explicit OpenProgram(const Control* control_of_body)
      : outer(std::exchange(open_program, this)), control(control_of_body) {}
  ~OpenProgram() { open_program = outer; }
  OpenProgram(const OpenProgram&) = delete;
  OpenProgram& operator=(const OpenProgram&) = delete;

  OpenProgram* outer;
  const Control* control;
  std::uint64_t origin = next_program++;
  std::vector<Statement> statements;
  StepUses step_uses;
  std::vector<OuterRead> outer_reads;  // by the bodies in it
};

[[noreturn]] void refuse_origin(bool is_in_program, Where where) {
  if (is_in_program) {
    fail(where,
         "this expression reads a field or scalar, but was made outside this Program's body, or in "
         "a when, every or repeat_until that has ended: write it inside, or as a lambda that the "
         "body calls");
  }
  fail(where, "this expression was made inside a Program's body, and has no value outside it");
}

/// A body sees fields as they are when it starts, so an older expression's must not have changed.
void take_outer_reads(OpenProgram& body) {
  std::vector<OuterRead> reads = adopt_outer_reads(body.statements, body.origin);
  reads.insert(reads.end(), body.outer_reads.begin(), body.outer_reads.end());
  OpenProgram* const outer = body.outer;
  const std::uint64_t outer_origin = outer != nullptr ? outer->origin : outside_programs;
  ChangedGrids own(body.statements), before(outer != nullptr ? outer->statements : body.statements);
  for (const OuterRead& read : reads) {
    const bool is_from_outer = read.origin == outer_origin;
    if (!is_from_outer && (outer == nullptr || outer->control == nullptr))
      refuse_origin(outer != nullptr, read.where);
    if (!is_from_outer) outer->outer_reads.push_back(read);
    read.for_each_grid([&](const Grid& grid) {
      const bool has_changed = outer != nullptr ? before.since(is_from_outer ? read.time : 0, grid)
                                                : grid.changed_at > read.time;
      if (!has_changed && !(body.control->kind == Control::Kind::until && own.since(0, grid)))
        return;
      fail(
          read.where,
          "this expression was written before the {}, and reads {}, which changes meanwhile: write "
          "it in the body for the new values, or store it in a field for the old",
          body.control->name(), describe(grid));
    });
  }
}

}  // namespace

std::vector<Statement> record_program(Callback<void()> body, const Control* control) {
  if (current_scope() != 0) fail("a Program cannot be made inside a for_each");
  OpenProgram program(control);
  body();
  if (control != nullptr) take_outer_reads(program);
  return std::move(program.statements);
}

Nesting nesting() {
  Nesting all;
  const OpenProgram* open = open_program;
  for (; open != nullptr && open->control != nullptr; open = open->outer) {
    const Control& control = *open->control;
    all.period = control.period_within(all.period);
    if (control.kind != Control::Kind::every) all.condition = &control;
    all.is_in_loop = all.is_in_loop || control.kind == Control::Kind::until;
  }
  all.is_in_program = open != nullptr;
  return all;
}

const StepUses& step_uses() { return open_program->step_uses; }

void note_probe(const ViewRef& series, Where where) {
  open_program->step_uses.probes.push_back(
      {open_program->statements.size() - 1, series, where, nesting().period});
}

bool is_recording_program() { return open_program != nullptr; }

std::span<const Statement> recorded_statements() {
  if (open_program == nullptr) return {};
  return open_program->statements;
}

std::uint64_t current_origin() {
  return open_program != nullptr ? open_program->origin : outside_programs;
}

Statement& recorded_statement(std::size_t place) { return open_program->statements[place]; }

void append_statement(Statement statement) {
  open_program->statements.push_back(std::move(statement));
}

void require_not_recording(const char* what, Where where) {
  if (open_program != nullptr || current_scope() != 0) {
    fail(where, "{} cannot be recorded: call it outside the body of the {}", what,
         open_program == nullptr            ? "for_each"
         : open_program->control != nullptr ? open_program->control->name()
                                            : "Program");
  }
}

void run_unrecorded(Callback<void()> body) {
  struct Pause {
    ~Pause() { open_program = paused; }
    OpenProgram* paused;
  } const pause{std::exchange(open_program, nullptr)};
  body();
}

void check_origin(const Node& value, Where where) {
  check_host_numbers(value, where);
  if (value.origin == reads_nothing || value.origin == current_origin()) return;
  // A control's body is checked when it is complete.
  if (open_program == nullptr || open_program->control == nullptr)
    refuse_origin(open_program != nullptr, where);
}

NodeRef read_node(const ViewRef& view) {
  const View& source = live(view);
  const std::uint64_t time =
      open_program != nullptr ? open_program->statements.size() : change_clock();
  auto node = new_node(Op::read, loaded_type(source.placement.type), time);
  node->payload = view;
  node->origin = current_origin();
  node->has_read = true;
  if (source.shape.rank > 0) node->shaped = &source;
  return share(std::move(node));
}

NodeRef coordinate_node(const ViewRef& view, int axis) {
  const View& source = live(view);
  if (axis < 0 || axis >= source.shape.rank) fail("{} has no axis {}", describe(source), axis);
  auto node = new_node(Op::coordinate, Type::i64, static_cast<std::uint64_t>(axis));
  node->payload = view;
  node->shaped = &source;
  return share(std::move(node));
}

NodeRef step_index_node(Where where) {
  if (!nesting().is_in_program) fail(where, "step_index() has a value only in a Program's body");
  OpenProgram* program = open_program;
  while (program->control != nullptr) program = program->outer;
  if (!program->step_uses.step_index) program->step_uses.step_index = where;
  auto node = new_node(Op::step_index, Type::i64);
  node->origin = current_origin();
  return share(std::move(node));
}

void check_one_cell_each(const View& target, Where where) {
  for (int axis = 0; axis < target.shape.rank; ++axis) {
    bool moves = target.shape[axis] <= 1;
    for (const AxisMap& map : target.placement.axes) moves = moves || map.source == axis;
    if (!moves) fail(where, "{} repeats its cells, so it cannot be assigned", describe(target));
  }
}

void check_assignment(const FieldAssignment& assignment, Where where) {
  const View& target = live(assignment.target, where);
  const Node& value = *assignment.value;
  if (current_scope() != 0 && assignment.reduction) {
    fail(where, "a reduction cannot stand inside a for_each: compute it before");
  }
  if (current_scope() != 0) {
    fail(where, "inside a for_each, assign to an element, as in u[i] = ..., or to a Var; not to {}",
         describe(target));
  }
  check_in_scope(value.scope, where);
  check_origin(value, where);
  if (value.shaped != nullptr) check_same_place(target, *value.shaped, where);
  if (assignment.reduction) {
    if (value.shaped == nullptr) fail(where, "a reduction needs an expression with a field in it");
  } else if (value.shaped != nullptr && value.shaped->shape != target.shape) {
    fail(where, "shapes differ: {} is assigned an expression of {}{}", describe(target),
         describe(*value.shaped),
         target.shape.rank == 0 ? "; reduce it, as with sum()"
                                : "; take views of one shape, with view(low, high)");
  }
  check_one_cell_each(target, where);
}

}  // namespace heddle::detail
