#include "generator/ir/print_ssa.hpp"

#include <fmt/format.h>

#include "generator/print/c_text.hpp"
#include "generator/print/uses.hpp"

namespace heddle::detail {
namespace {

constexpr std::array code_names{
    "constant", "argument", "global_id", "local_id", "group_id",  "counter", "compute",
    "ramp",     "compose",  "extract",   "any_lane", "all_lanes", "shuffle", "estimate",
    "is_exact", "seldom",   "alias",     "load",     "declare",   "store",   "atomic",
    "print",    "raw",      "report",    "barrier",  "branch",    "loop",    "jump"};
static_assert(code_names.size() == static_cast<std::size_t>(Code::jump) + 1);

bool shows_bits(const Instruction& instruction) {
  const Code code = instruction.code;
  return (code >= Code::argument && code <= Code::group_id) || code == Code::ramp ||
         code == Code::extract || instruction.bits != 0;
}

class SsaPrinter {
 public:
  explicit SsaPrinter(const Kernel& kernel)
      : kernel_(kernel), uses_(find_uses(kernel)), numbers_(kernel.instructions.size()) {}

  void add_block(int block, const std::string& indent) {
    for (const Value value : kernel_.blocks[block]) {
      const Instruction& instruction = kernel_[value];
      if (!uses_[value].is_live || instruction.code == Code::constant) continue;
      text += indent + line_of(value) + '\n';
      if (instruction.body >= 0) add_block(instruction.body, indent + "  ");
      if (instruction.otherwise < 0 || kernel_.blocks[instruction.otherwise].empty()) continue;
      text += indent + "otherwise\n";
      add_block(instruction.otherwise, indent + "  ");
    }
  }

  std::string text;

 private:
  std::string operand_text(Value value) {
    const Instruction& instruction = kernel_[value];
    if (instruction.code == Code::constant) return literal_text(instruction.type, instruction.bits);
    if (numbers_[value] == 0) numbers_[value] = ++last_number_;
    return fmt::format("%{}", numbers_[value]);
  }

  std::string line_of(Value value) {
    const Instruction& instruction = kernel_[value];
    const Code code = instruction.code;
    std::string line;
    if (!has_effect(code) || code == Code::atomic || code == Code::raw) {
      line = fmt::format("{}: {}{} = ", operand_text(value), name_of(instruction.type),
                         instruction.lanes > 1 ? fmt::format(" x {}", instruction.lanes) : "");
    }
    line += code == Code::compute ? name_of(instruction.op)
                                  : code_names[static_cast<std::size_t>(code)];
    if (code == Code::estimate || code == Code::seldom)
      line += fmt::format(" {}", name_of(instruction.op));
    if (shows_bits(instruction))
      line += fmt::format(".{}", static_cast<std::int64_t>(instruction.bits));
    if (instruction.memory >= 0) {
      const std::string& name = kernel_.memories[instruction.memory].name;
      line += fmt::format(" {}#{}", name, instruction.memory);
    }
    for (const Value operand : instruction.operands) line += ' ' + operand_text(operand);
    return instruction.aligned ? line + " aligned" : line;
  }

  const Kernel& kernel_;
  std::vector<Use> uses_;
  std::vector<int> numbers_;  // by first mention, from 1
  int last_number_ = 0;
};

}  // namespace

std::string to_text(const Kernel& kernel) {
  SsaPrinter printer(kernel);
  printer.add_block(0, "  ");
  return fmt::format("kernel: {}\n{}", kernel.summary, printer.text);
}

}  // namespace heddle::detail
