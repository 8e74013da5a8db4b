#include "generator/ir/verify_ssa.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heddle::detail {
namespace {

class Verifier {
 public:
  explicit Verifier(const Kernel& kernel)
      : kernel_(kernel), states_(kernel.instructions.size(), State::unseen) {}

  std::string fault_in_block(int block) {
    for (const Value value : kernel_.blocks[block]) {
      const Instruction& instruction = kernel_[value];
      if (const char* fault = fault_at(value, block))
        return fmt::format("instruction {} {}", value, fault);
      for (const int inner : {instruction.body, instruction.otherwise}) {
        if (std::string fault = inner >= 0 ? fault_in_block(inner) : ""; !fault.empty())
          return fault;
      }
      states_[value] = State::visible;
    }
    for (const Value value : kernel_.blocks[block]) states_[value] = State::out_of_scope;
    return "";
  }

 private:
  enum class State : std::uint8_t { unseen, visible, out_of_scope };

  const char* fault_at(Value value, int block) const {
    const Instruction& instruction = kernel_[value];
    if (instruction.block != block || states_[value] != State::unseen)
      return "lies in another block than its own";
    const bool has_body = instruction.code == Code::branch || instruction.code == Code::loop;
    if (has_body != (instruction.body >= 0)) return "has a body that does not suit its kind";
    for (const Value operand : instruction.operands) {
      if (operand < 0 || operand >= value) return "comes before its operand";
      const bool is_own_counter =
          kernel_[operand].code == Code::counter && kernel_[operand].block == instruction.body;
      if (states_[operand] != State::visible && !is_own_counter)
        return "uses a value outside the block that defines it";
    }
    if (instruction.code == Code::branch && !is_one_bool(instruction.operands[0]))
      return "branches on something other than one bool";
    if (instruction.code == Code::compute) return fault_in_operation(instruction);
    const bool is_access = instruction.code >= Code::load && instruction.code <= Code::atomic;
    const bool has_memory =
        instruction.memory >= 0 && instruction.memory < std::ssize(kernel_.memories);
    return is_access && !has_memory ? "has no memory" : nullptr;
  }

  bool is_one_bool(Value value) const {
    return kernel_[value].type == Type::boolean && kernel_[value].lanes == 1;
  }

  const char* fault_in_operation(const Instruction& instruction) const {
    const Values& operands = instruction.operands;
    const auto fits_lanes = [&](Value operand) {
      return kernel_[operand].lanes == 1 || kernel_[operand].lanes == instruction.lanes;
    };
    if (operands.empty() || !std::ranges::all_of(operands, fits_lanes))
      return "has operands that do not fit its lanes";
    const Op op = instruction.op;
    if (op == Op::select && kernel_[operands[0]].type != Type::boolean)
      return "selects by something other than a bool";
    if (is_comparison(op)) {
      const bool compares_alike = kernel_[operands[0]].type == kernel_[operands[1]].type;
      return compares_alike && instruction.type == Type::boolean ? nullptr : "compares two types";
    }
    if ((op < Op::negate || op > Op::select) && op != Op::fma) return nullptr;
    const auto has_its_type = [&](Value each) { return kernel_[each].type == instruction.type; };
    return std::all_of(operands.begin() + (op == Op::select ? 1 : 0), operands.end(), has_its_type)
               ? nullptr
               : "has an operand of another type than its result";
  }

  const Kernel& kernel_;
  std::vector<State> states_;
};

}  // namespace

std::string fault_in(const Kernel& kernel) { return Verifier(kernel).fault_in_block(0); }

}  // namespace heddle::detail
