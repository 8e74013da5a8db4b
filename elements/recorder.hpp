// Collects the statements of the Program whose body this thread is running.
#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// Runs `body`, and returns the statements that it made. With a control they belong to the Program
/// that is being recorded, if any, and may use its expressions.
std::vector<Statement> record_program(Callback<void()> body, const Control* control = nullptr);

/// What the controls around the present statement come to.
struct Nesting {
  bool is_in_program = false;
  std::int64_t period = 1;             // in steps
  const Control* condition = nullptr;  // a `when` or a loop
  bool is_in_loop = false;
};
Nesting nesting();

/// How a Program's body depends on its count of steps.
struct StepUses {
  /// The statement at that place in the body stores a sample in the series.
  struct Probe {
    std::size_t statement = 0;
    ViewRef series;
    Where where;
    std::int64_t period = 1;  // the steps from one sample to the next
  };
  std::optional<Where> step_index;  // its first use, which may be a probe's
  std::vector<Probe> probes;
};
/// Those of the Program or control's body that is being recorded, so far.
const StepUses& step_uses();
/// Marks the statement that was recorded last.
void note_probe(const ViewRef& series, Where where);

bool is_recording_program();
/// Those of the Program that is being recorded, so far; or none.
std::span<const Statement> recorded_statements();
Statement& recorded_statement(std::size_t place);
/// Of the reads that are made now.
std::uint64_t current_origin();
/// Appends a statement to the Program that is being recorded.
void append_statement(Statement statement);

/// Throws if a Program or a kernel is being recorded. `what` is such as "get()".
void require_not_recording(const char* what, Where where);
/// Runs `body` at once, even while a Program is being recorded.
void run_unrecorded(Callback<void()> body);
/// Throws if the fields and scalars in `value` were read in another recording than this one,
/// or if this one cannot take its host numbers.
void check_origin(const Node& value, Where where);

/// The whole view, at the statement's cell, as it is now.
NodeRef read_node(const ViewRef& view);
NodeRef coordinate_node(const ViewRef& view, int axis);
NodeRef step_index_node(Where where);

/// Throws if the view repeats cells, as a broadcast does.
void check_one_cell_each(const View& target, Where where);
/// Throws unless this is a valid statement here.
void check_assignment(const FieldAssignment& assignment, Where where);

}  // namespace heddle::detail
