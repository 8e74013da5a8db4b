#include "generator/print/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "elements/fail.hpp"
#include "generator/print/c_text.hpp"
#include "generator/print/expressions.hpp"
#include "generator/print/names.hpp"
#include "generator/print/uses.hpp"

namespace heddle::detail {
namespace {

/// A longer expression gets a line of its own, which also bounds the depth of brackets.
constexpr std::size_t max_inline_length = 56;
constexpr std::array jump_words{"break", "continue", "return"};

/// Fills in a `CheckRecord`, unless an earlier failure has.
constexpr std::string_view fail_function =
    "void heddle_fail(\n"
    "    {0}uint* record, uint check, uint tag, long step, long x, long y, long z, long w) {{\n"
    "  if ({1}(record, 0u, tag) != 0u) return;\n"
    "  record[1] = check;\n"
    "  {0}long* rest = ({0}long*)record + 1;\n"
    "  rest[0] = step, rest[1] = x, rest[2] = y, rest[3] = z, rest[4] = w;\n"
    "}}\n";

class KernelPrinter {
 public:
  KernelPrinter(const Kernel& kernel, Spelling& spelling, const Target::Faults& faults, int gates)
      : kernel_(kernel),
        spelling_(spelling),
        faults_(faults),
        uses_(find_uses(kernel)),
        memory_names_(kernel.memories.size()),
        expressions_(kernel, memory_names_, spelling) {
    avoid_raw_words();
    declare_memories();
    declare_arguments();
    for (int gate = 0; gate < gates; ++gate) print_gate(gate);
    std::ranges::move(spelling.hidden_parameters(kernel.geometry), std::back_inserter(parameters_));
    print_block(0);
  }

  /// Everything after the kernel's name.
  std::string text() const {
    const std::string_view gap = parameters_.size() > 1 ? "\n    " : "";
    return fmt::format("({}{}) {{\n{}}}\n", gap, fmt::join(parameters_, ",\n    "), body_);
  }
  std::vector<Argument> arguments;
  std::int64_t argument_bytes = 0;
  std::int64_t launch_local_bytes = 0;
  bool needs_double = false;
  bool needs_wide_atomics = false;

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... values) {
    body_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(body_), format, std::forward<Arguments>(values)...);
    body_ += '\n';
  }

  void avoid_raw_words() {
    for (const Instruction& instruction : kernel_.instructions) {
      if (instruction.code != Code::raw) continue;
      for (const std::string& piece : kernel_.texts[instruction.bits].text->pieces)
        names_.avoid_words_of(piece);
    }
  }

  void note_type(Type type) {
    if (type == Type::f64) needs_double = true;
  }

  void add_parameter(std::string declaration, Argument argument, int bytes) {
    parameters_.push_back(std::move(declaration));
    arguments.push_back(argument);
    argument_bytes = round_up(argument_bytes, bytes) + bytes;
  }

  std::vector<bool> used_memories() const {
    std::vector<bool> used(kernel_.memories.size());
    for (std::size_t value = 0; value < uses_.size(); ++value) {
      const int memory = kernel_.instructions[value].memory;
      if (uses_[value].is_live && memory >= 0) used[memory] = true;
    }
    return used;
  }

  void declare_memories() {
    const std::vector<bool> used = used_memories();
    std::vector<NamedMemory> arrays;
    for (std::size_t place = 0; place < used.size(); ++place) {
      const Memory& memory = kernel_.memories[place];
      if (!used[place] && !memory.written) continue;
      const std::string& name = memory_names_[place] = names_.claim(memory.name);
      note_type(memory.type);
      if (memory.space == Space::global) {
        const std::string type =
            fmt::format("{}{}{}*", spelling_.qualifier(memory.space),
                        memory.written ? "" : "const ", spelling_.type(memory.type, memory.lanes));
        add_parameter(memory.keeps_order || (memory.is_shared && memory.written)
                          ? fmt::format("{} {}", type, name)
                          : fmt::format("{} {} {}", type, spelling_.restrict_word(), name),
                      {memory.argument.kind, memory.argument.index, memory.written}, 8);
      } else if (memory.space != Space::variable) {
        arrays.push_back({&memory, name});
      }
    }
    const Declarations declarations = spelling_.declare(arrays);
    for (const std::string& declaration : declarations.lines) line("{}", declaration);
    launch_local_bytes = declarations.launch_local_bytes;
  }

  void declare_arguments() {
    for (const Value value : kernel_.blocks[0]) {
      const Instruction& argument = kernel_[value];
      if (argument.code != Code::argument || !uses_[value].is_live) continue;
      expressions_[value] = {names_.claim(argument.name)};
      add_parameter(fmt::format("{} {}", spelling_.type(argument.type), expressions_[value].text),
                    kernel_.arguments[argument.bits], size_of(argument.type));
    }
  }

  void print_gate(int gate) {
    const std::string stop = names_.claim("stop"), round = names_.claim("this_round");
    add_parameter(fmt::format("{}const int* {}", spelling_.qualifier(Space::global), stop),
                  {Argument::Kind::gate, gate}, 8);
    add_parameter("int " + round, {Argument::Kind::gate_round, gate}, 4);
    line("if ((*{0} != 0) & (*{0} != {1})) return;", stop, round);
  }

  void print_block(int block) {
    for (const Value value : kernel_.blocks[block]) {
      if (uses_[value].is_live) print(value);
    }
  }

  void print_nested(int block) {
    ++depth_;
    print_block(block);
    --depth_;
  }

  void print(Value value) {
    const Instruction& instruction = kernel_[value];
    note_type(instruction.type);
    switch (instruction.code) {
      case Code::argument:
      case Code::counter: return;
      case Code::declare:
        return line("{} {} = {};", spelling_.type(instruction.type, instruction.lanes),
                    memory_names_[instruction.memory], stored_value(instruction));
      case Code::store: return print_store(instruction);
      case Code::atomic:
        if (size_of(instruction.type) == 8) needs_wide_atomics = true;
        return print_effect(value, expressions_.phrase(instruction).text);
      case Code::print: return print_printf(instruction);
      case Code::raw: return print_raw(value);
      case Code::report: return print_report(instruction);
      case Code::barrier: return line("{};", spelling_.barrier(instruction.bits != 0));
      case Code::branch: return print_branch(instruction);
      case Code::loop: return print_loop(instruction);
      case Code::jump: return line("{};", jump_words[instruction.bits]);
      default: return print_value(value);
    }
  }

  void define(Value value, const std::string& text) {
    const Instruction& instruction = kernel_[value];
    std::string name =
        instruction.name.empty() ? names_.temporary() : names_.claim(instruction.name);
    line("const {} {} = {};",
         spelling_.type(instruction.type, instruction.lanes, instruction.mask_bytes), name, text);
    expressions_[value] = {std::move(name)};
  }

  void print_value(Value value) {
    const Instruction& instruction = kernel_[value];
    const Use& use = uses_[value];
    Phrase phrase = expressions_.phrase(instruction);
    const bool is_trivial = instruction.code == Code::constant || instruction.code == Code::alias ||
                            instruction.code == Code::extract;
    const bool is_variable = instruction.code == Code::load && instruction.operands.empty();
    const bool is_short = use.count == 1 && phrase.text.size() <= max_inline_length;
    if (is_trivial || (use.may_inline && (is_variable || (is_short && instruction.name.empty())))) {
      expressions_[value] = std::move(phrase);
    } else {
      define(value, phrase.text);
    }
  }

  void print_effect(Value value, const std::string& text) {
    if (uses_[value].count > 0) return define(value, text);
    line("{};", text);
  }

  std::string stored_value(const Instruction& store) {
    return expressions_.widened(store.operands[0], store.lanes).text;
  }

  void print_store(const Instruction& store) {
    const Value index = store.operands.back();
    if (const std::string function = expressions_.function_for(store); !function.empty()) {
      return line("{}({}, 0, {});", function, stored_value(store),
                  expressions_.pointer(store.memory, index));
    }
    line("{} = {};", expressions_.place(store, index).text, stored_value(store));
  }

  void print_printf(const Instruction& instruction) {
    const Text& text = *kernel_.texts[instruction.bits].text;
    std::string format, values;
    for (std::size_t hole = 0; hole < text.pieces.size(); ++hole) {
      for (const char c : text.pieces[hole]) format.append(c == '%' ? 2 : 1, c);
      if (hole == text.holes.size()) break;
      const Value operand = instruction.operands[hole];
      const Type type = kernel_[operand].type;
      const std::string& conversion = text.holes[hole].conversion;
      // The value decides between signed and unsigned decimal.
      const bool is_decimal = std::string_view("diu").find(conversion.back()) != std::string::npos;
      format += conversion.substr(0, conversion.size() - 1);
      format += size_of(type) == 8 && (is_integer(type) || faults_.printed_doubles) ? "l" : "";
      format += is_decimal ? (is_signed(type) ? 'd' : 'u') : conversion.back();
      values += ", " + expressions_[operand].text;
    }
    line("printf({}{});", string_literal(format), values);
  }

  void print_report(const Instruction& report) {
    std::vector<std::string> values{memory_names_[report.memory], std::to_string(report.bits)};
    for (const Value operand : report.operands) values.push_back(expressions_[operand].text);
    values.resize(4 + max_rank, "0");
    spelling_.define(fail_function);
    line("heddle_fail({});", fmt::join(values, ", "));
  }

  void print_raw(Value value) {
    const Instruction& instruction = kernel_[value];
    const auto& [text, memories] = kernel_.texts[instruction.bits];
    for (const std::string& piece : text->pieces) spelling_.admit_raw_text(piece);
    std::string filled = text->pieces[0];
    for (std::size_t hole = 0; hole < memories.size(); ++hole) {
      const Value operand = instruction.operands[hole];
      filled += memories[hole] >= 0 ? "(" + expressions_.pointer(memories[hole], operand) + ")"
                                    : expressions_[operand].at_least(Binding::atom);
      filled += text->pieces[hole + 1];
    }
    if (text->has_result) return print_effect(value, "(" + filled + ")");
    line("{{");
    line("  {}", filled);
    line(";}}");
  }

  bool is_empty(int block) const {
    return std::ranges::none_of(kernel_.blocks[block], [&](Value v) { return uses_[v].is_live; });
  }

  void print_branch(const Instruction& branch) {
    line("if ({}) {{", expressions_[branch.operands[0]].text);
    print_nested(branch.body);
    if (!is_empty(branch.otherwise)) {
      line("}} else {{");
      print_nested(branch.otherwise);
    }
    line("}}");
  }

  /// The buffers that the kernel both reads and writes.
  std::vector<std::string> updated_buffers() const {
    std::vector<std::string> names;
    for (std::size_t value = 0; value < uses_.size(); ++value) {
      const Instruction& load = kernel_.instructions[value];
      if (load.code != Code::load || !uses_[value].is_live) continue;
      const Memory& memory = kernel_.memories[load.memory];
      const std::string& name = memory_names_[load.memory];
      if (memory.space == Space::global && memory.written && std::ranges::count(names, name) == 0)
        names.push_back(name);
    }
    return names;
  }

  LoopHint hint_for(const Instruction& loop) const {
    const auto hint = static_cast<LoopHint>(loop.bits);
    if (hint != LoopHint::none || loop.operands.empty()) return hint;
    // NVIDIA's assembler may drop rounds when it unrolls a count down to a computed end.
    const Facts &end = kernel_[loop.operands[2]].facts, &step = kernel_[loop.operands[3]].facts;
    return step.low < 0 && end.low != end.high ? LoopHint::keep_rolled : hint;
  }

  void print_loop(const Instruction& loop) {
    if (const LoopHint hint = hint_for(loop); hint == LoopHint::keep_rolled) {
      line("#pragma unroll 1");
    } else if (hint != LoopHint::none) {
      for (const std::string& text : spelling_.hint(hint, updated_buffers())) line("{}", text);
    }
    if (loop.operands.empty()) {
      line("for (;;) {{");
    } else {
      const Instruction& counter = kernel_[loop.operands[0]];
      const std::string i = names_.claim(counter.name);
      const std::string end = expressions_[loop.operands[2]].at_least(Binding::sum);
      const std::string step = expressions_[loop.operands[3]].at_least(Binding::sum);
      const Facts& by = kernel_[loop.operands[3]].facts;
      // With a branch in the test, PoCL aborts on some kernels that have barriers.
      const std::string test =
          by.contains(0)
              ? fmt::format("({2} > 0 & {0} < {1}) | ({2} < 0 & {0} > {1})", i, end, step)
              : fmt::format("{} {} {}", i, by.low > 0 ? '<' : '>', end);
      line("for ({} {} = {}; {}; {}) {{", spelling_.type(counter.type), i,
           expressions_[loop.operands[1]].text, test,
           step == "1" ? "++" + i : fmt::format("{} += {}", i, step));
      expressions_[loop.operands[0]] = {i};
    }
    print_nested(loop.body);
    line("}}");
  }

  const Kernel& kernel_;
  Spelling& spelling_;
  Target::Faults faults_;
  std::vector<Use> uses_;
  Names names_;
  std::vector<std::string> memory_names_;
  Expressions expressions_;
  std::vector<std::string> parameters_;
  std::string body_;
  std::size_t depth_ = 1;
};

bool copies_variables_in_loop(const Kernel& kernel) {
  std::vector<bool> is_in_loop(kernel.blocks.size());
  // A branch or loop comes after whatever its bodies hold.
  for (auto each = kernel.instructions.rbegin(); each != kernel.instructions.rend(); ++each) {
    for (const int body : {each->body, each->otherwise}) {
      if (body >= 0) is_in_loop[body] = each->code == Code::loop || is_in_loop[each->block];
    }
    if (each->code != Code::store || each->operands.size() != 1 || !is_in_loop[each->block])
      continue;
    const Instruction& value = kernel[each->operands[0]];
    if (value.code == Code::load && value.operands.empty()) return true;
  }
  return false;
}

/// For a device that would take them for 0.
void refuse_subnormals(const Kernel& kernel, Where where) {
  const auto check = [&](Type type, std::uint64_t bits) {
    if (type != Type::f32) return;
    if (const double value = floating_value(type, bits);
        value != 0 && std::abs(value) < std::numeric_limits<float>::min()) {
      fail(where,
           "the number {:g} is a subnormal float, which the device takes for 0: use at least "
           "1.18e-38, or double",
           value);
    }
  };
  for (const Instruction& each : kernel.instructions) {
    if (each.code == Code::constant) check(each.type, each.bits);
  }
  for (const Memory& memory : kernel.memories) {
    for (const std::uint64_t entry : memory.entries) check(memory.type, entry);
  }
}

}  // namespace

ProgramPrinter::ProgramPrinter(std::string_view name, const Target& target, int gates)
    : name_(identifier_for(name)),
      target_(target),
      gates_(gates),
      spelling_(target.dialect == Dialect::cuda ? make_cuda_spelling()
                                                : make_opencl_spelling(target)) {}

void ProgramPrinter::add(const Kernel& kernel, LaunchStep& launch) {
  const Where where = launch.where;
  if (!target_.has_subnormal_floats) refuse_subnormals(kernel, where);
  const KernelPrinter printer(kernel, *spelling_, target_.faults, gates_);
  if (!target_.has_double && printer.needs_double) {
    fail(where, "this statement computes with double, which the device lacks: use float");
  }
  if (!target_.has_64_bit_atomics && printer.needs_wide_atomics) {
    fail(where, "this kernel needs 64-bit atomics, which the device lacks");
  }
  if (printer.argument_bytes > target_.argument_bytes) {
    fail(where, "this kernel has {} arguments of {} bytes in all, and the device allows {} bytes",
         printer.arguments.size(), printer.argument_bytes, target_.argument_bytes);
  }
  std::string heading = spelling_->heading(kernel);
  if (target_.faults.exchanges_in_loops && copies_variables_in_loop(kernel)) {
    heading.insert(0, "__attribute__((vec_type_hint(int4)))  // keeps the vectoriser away\n");
  }
  const std::string text = printer.text();
  const auto [entry, is_new] = name_by_text_.try_emplace(
      heading + text, fmt::format("{}_{}", name_, name_by_text_.size() + 1));
  if (is_new) {
    kernels_ += fmt::format("\n// {}\n{}{}{}", kernel.summary, heading, entry->second, text);
  }
  launch.kernel = entry->second;
  launch.arguments = printer.arguments;
  launch.local_bytes = printer.launch_local_bytes;
}

std::string ProgramPrinter::text() const {
  return kernels_.empty() ? "" : spelling_->prelude() + kernels_;
}

}  // namespace heddle::detail
