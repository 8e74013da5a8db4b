#include "interpreter.hpp"

namespace heddle::oracle {

void Interpreter::run(const Recording& program, std::int64_t steps) {
  for (; steps > 0; --steps) {
    const std::int64_t step = steps_run_[&program]++;
    History history;
    for (const Statement& statement : program.statements) {
      history.push_back(memory_);
      execute(statement, history, step);
    }
  }
}

void Interpreter::execute(const Statement& statement, History& history, std::int64_t step) {
  if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
    run_assignment(*assignment, memory_, history, step);
  } else if (const auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
    run_items(*kernel, memory_, history, step);
  } else if (const auto* exchange = std::get_if<Exchange>(&statement.action)) {
    cells(exchange->a).swap(cells(exchange->b));
  } else {
    const auto& call = std::get<Call>(statement.action);
    run(*call.program, call.steps);
  }
}

}  // namespace heddle::oracle
