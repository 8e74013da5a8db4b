#include "elements/recorder.hpp"

#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/scopes.hpp"

namespace heddle::detail {
namespace {

std::atomic<std::uint64_t> next_program = first_program;

struct OpenProgram;
thread_local OpenProgram* open_program = nullptr;

struct OpenProgram {
  OpenProgram() : outer(std::exchange(open_program, this)) {}
  ~OpenProgram() { open_program = outer; }
  OpenProgram(const OpenProgram&) = delete;
  OpenProgram& operator=(const OpenProgram&) = delete;

  OpenProgram* outer;
  std::uint64_t origin = next_program++;
  std::vector<Statement> statements;
  StepUses step_uses;
};

std::uint64_t current_origin() {
  return open_program != nullptr ? open_program->origin : outside_programs;
}

}  // namespace

std::vector<Statement> record_program(Callback<void()> body) {
  if (current_scope() != 0) fail("a Program cannot be made inside a for_each");
  OpenProgram program;
  body();
  return std::move(program.statements);
}

const StepUses& step_uses() { return open_program->step_uses; }

void note_probe(const ViewRef& series, Where where) {
  open_program->step_uses.probes.push_back({open_program->statements.size() - 1, series, where});
}

bool is_recording_program() { return open_program != nullptr; }

std::span<const Statement> recorded_statements() {
  if (open_program == nullptr) return {};
  return open_program->statements;
}

void append_statement(Statement statement) {
  open_program->statements.push_back(std::move(statement));
}

void require_not_recording(const char* what, Where where) {
  if (open_program != nullptr || current_scope() != 0) {
    fail(where, "{} cannot be recorded: call it outside the body of the {}", what,
         open_program != nullptr ? "Program" : "for_each");
  }
}

void check_origin(const Node& value, Where where) {
  check_host_numbers(value, where);
  if (value.origin == reads_nothing || value.origin == current_origin()) return;
  if (open_program != nullptr) {
    fail(where,
         "this expression reads a field or scalar, but was made outside this Program's body: "
         "write it inside, or as a lambda that the body calls");
  }
  fail(where, "this expression was made inside a Program's body, and has no value outside it");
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
  if (open_program == nullptr) fail(where, "step_index() has a value only in a Program's body");
  if (!open_program->step_uses.step_index) open_program->step_uses.step_index = where;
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
