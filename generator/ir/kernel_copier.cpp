#include "generator/ir/kernel_copier.hpp"

namespace heddle::detail {

KernelCopier::KernelCopier(const Kernel& kernel)
    : from_(kernel),
      to_(kernel),
      copies_(kernel.instructions.size(), no_value),
      uses_(find_uses(kernel)) {
  to_.instructions.clear();
  to_.blocks.assign(kernel.blocks.size(), {});
}

Kernel KernelCopier::copied() {
  copy_block(0);
  return std::move(to_);
}

void KernelCopier::copy_block(int block) {
  Values live = from_.blocks[block];
  std::erase_if(live, [&](Value value) { return !uses_[value].is_live; });
  for (std::span<const Value> ahead = live; !ahead.empty(); ahead = ahead.subspan(1)) {
    if (copies_[ahead.front()] == no_value) copy_first(ahead);
  }
}

void KernelCopier::copy(Value value) {
  for (const int inner : {from_[value].body, from_[value].otherwise}) {
    if (inner >= 0) copy_block(inner);
  }
  copies_[value] = add(translated(value), from_[value].block);
}

void KernelCopier::copy_with_operands(Value value) {
  if (copies_[value] != no_value) return;
  for (const Value operand : from_[value].operands) copy_with_operands(operand);
  copy(value);
}

Instruction KernelCopier::translated(Value value) const {
  Instruction instruction = from_[value];
  for (Value& operand : instruction.operands) operand = copies_[operand];
  return instruction;
}

Value KernelCopier::add(Instruction instruction, int block) {
  const auto value = static_cast<Value>(to_.instructions.size());
  instruction.block = block;
  to_.blocks[block].push_back(value);
  to_.instructions.push_back(std::move(instruction));
  return value;
}

}  // namespace heddle::detail
