#include "generator/ir/barriers.hpp"

#include <algorithm>
#include <heddle/elements/control.hpp>
#include <utility>

namespace heddle::detail {
namespace {

/// The jumps that may have taken some of a group's items away, but not all.
struct Absences {
  bool continued = false;
  bool returned = false;

  bool any() const { return continued || returned; }
  Absences operator|(const Absences& other) const {
    return {continued || other.continued, returned || other.returned};
  }
};

/// Rests on the kernel being valid: all items reach each of its barriers, so they took any jump
/// before it together, and they leave a loop that holds one together.
class Fences {
 public:
  explicit Fences(Kernel& kernel) : kernel_(kernel), holds_barrier_(kernel.blocks.size()) {
    for (const Instruction& instruction : kernel.instructions) {
      // Whatever a body holds comes before its branch or loop.
      if (instruction.code == Code::barrier || encloses_barrier(instruction)) {
        holds_barrier_[instruction.block] = true;
      }
    }
  }

  /// For a block that the whole group enters.
  Absences fence(int block, bool is_conditional = true) {
    const Values values = std::exchange(kernel_.blocks[block], {});
    if (values.empty()) return {};
    if (is_conditional && kernel_[values.front()].code != Code::barrier) add_barrier(block);
    Absences absences;
    for (const Value value : values) {
      if (encloses_barrier(kernel_[value])) {
        add_barrier(block);
        kernel_.blocks[block].push_back(value);
        absences = fence_bodies(value);
        if (!absences.any()) add_barrier(block);
      } else {
        kernel_.blocks[block].push_back(value);
        const Instruction& instruction = kernel_[value];
        absences =
            instruction.code == Code::barrier ? Absences{} : absences | jumps_out_of(instruction);
      }
    }
    if (!absences.any()) add_barrier(block);
    return absences;
  }

 private:
  bool encloses_barrier(const Instruction& instruction) const {
    return (instruction.body >= 0 && holds_barrier_[instruction.body]) ||
           (instruction.otherwise >= 0 && holds_barrier_[instruction.otherwise]);
  }

  Absences jumps_out_of(const Instruction& instruction) const {
    if (instruction.code == Code::jump) {
      const auto jump = static_cast<Jump>(instruction.bits);
      return {jump == Jump::continue_loop, jump == Jump::return_item};
    }
    Absences absences;
    for (const int block : {instruction.body, instruction.otherwise}) {
      if (block < 0) continue;
      for (const Value value : kernel_.blocks[block])
        absences = absences | jumps_out_of(kernel_[value]);
    }
    if (instruction.code == Code::loop) absences.continued = false;
    return absences;
  }

  void add_barrier(int block) {
    Values& values = kernel_.blocks[block];
    if (!values.empty()) {
      const Code last = kernel_[values.back()].code;
      if (last == Code::barrier || last == Code::jump) return;
    }
    values.push_back(static_cast<Value>(kernel_.instructions.size()));
    kernel_.instructions.push_back({.code = Code::barrier, .block = block});
  }

  Absences fence_bodies(Value value) {
    const Absences in_body = fence(kernel_[value].body);
    return kernel_[value].code == Code::loop ? Absences{}
                                             : in_body | fence(kernel_[value].otherwise);
  }

  Kernel& kernel_;
  std::vector<bool> holds_barrier_;
};

}  // namespace

void fence_control_flow(Kernel& kernel, bool is_gated) {
  const auto is_nested_barrier = [&](const Instruction& instruction) {
    return instruction.code == Code::barrier && (is_gated || instruction.block != 0);
  };
  if (std::ranges::any_of(kernel.instructions, is_nested_barrier))
    Fences(kernel).fence(0, is_gated);
}

}  // namespace heddle::detail
