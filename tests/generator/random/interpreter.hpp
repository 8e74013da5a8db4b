// Runs recorded statements on the host, as plainly as possible. It shares nothing with the
// generator, so that each can check the other.
#pragma once

#include "elements/statement.hpp"
#include "host_memory.hpp"

namespace heddle::oracle {

/// Memory as it was before each statement of a step, so far.
using History = std::vector<HostMemory>;

/// Throws where a program has no defined result: a subscript out of range, a read of a local
/// element that was never written, or a barrier that only some items reach.
class Interpreter {
 public:
  Cells& cells(const GridRef& grid) { return memory_.cells(grid); }
  /// Each recording counts its own steps, also when another one calls it.
  void run(const Recording& program, std::int64_t steps = 1);
  std::int64_t steps_run(const Recording& program) { return steps_run_[&program]; }

 private:
  void execute(const Statement& statement, History& history, std::int64_t step);

  HostMemory memory_;
  std::map<const Recording*, std::int64_t> steps_run_;
};

void run_assignment(const FieldAssignment& assignment, HostMemory& memory, History& history,
                    std::int64_t step);
void run_items(const ItemKernel& kernel, HostMemory& memory, History& history, std::int64_t step);

}  // namespace heddle::oracle
