#include "generator/print/uses.hpp"

namespace heddle::detail {
namespace {

/// Gives one number to each run of values together with the effect that ends it.
void number_runs(const Kernel& kernel, int block, int& run, std::vector<int>& runs) {
  ++run;
  for (const Value value : kernel.blocks[block]) {
    const Instruction& instruction = kernel[value];
    runs[value] = run;
    for (const int inner : {instruction.body, instruction.otherwise}) {
      if (inner >= 0) number_runs(kernel, inner, run, runs);
    }
    if (has_effect(instruction.code)) ++run;
  }
}

bool needs_name(const Instruction& user, std::size_t position) {
  // A loop's end and step are evaluated again and again; raw text may do anything with a hole.
  return user.code == Code::extract || user.code == Code::alias || user.code == Code::raw ||
         (user.code == Code::loop && position >= 2);
}

}  // namespace

std::vector<Use> find_uses(const Kernel& kernel) {
  std::vector<int> runs(kernel.instructions.size());
  int run = 0;
  number_runs(kernel, 0, run, runs);

  std::vector<Use> uses(kernel.instructions.size());
  for (auto value = static_cast<Value>(uses.size()); value-- > 0;) {
    const Instruction& user = kernel[value];
    uses[value].is_live = uses[value].count > 0 || has_effect(user.code);
    if (!uses[value].is_live) continue;
    for (std::size_t position = 0; position < user.operands.size(); ++position) {
      const Value operand = user.operands[position];
      ++uses[operand].count;
      if (runs[operand] != runs[value] || needs_name(user, position)) {
        uses[operand].may_inline = false;
      }
    }
  }
  return uses;
}

}  // namespace heddle::detail
