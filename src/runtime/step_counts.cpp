#include "runtime/step_counts.hpp"

#include <algorithm>

#include "runtime/program_state.hpp"

namespace heddle::detail {
namespace {

void add_with_callees(ProgramState& program, std::vector<ProgramState*>& all) {
  if (std::ranges::count(all, &program) > 0) return;
  all.push_back(&program);
  for (const Statement& statement : program.statements) {
    if (const auto* call = std::get_if<Call>(&statement.action))
      add_with_callees(static_cast<ProgramState&>(*call->program), all);
  }
}

std::vector<ProgramState*> with_callees(ProgramState& program) {
  std::vector<ProgramState*> all;
  add_with_callees(program, all);
  return all;
}

}  // namespace

std::vector<std::int64_t> step_counts(ProgramState& program) {
  std::vector<std::int64_t> counts;
  for (ProgramState* each : with_callees(program)) counts.push_back(each->steps_run());
  return counts;
}

void set_step_counts(ProgramState& program, std::span<const std::int64_t> counts) {
  std::size_t next = 0;
  for (ProgramState* each : with_callees(program)) each->set_steps_run(counts[next++]);
}

}  // namespace heddle::detail
