#include "generator/print/expressions.hpp"

#include <fmt/format.h>

#include "elements/fail.hpp"
#include "generator/print/c_text.hpp"

namespace heddle::detail {
namespace {

struct Operator {
  std::string_view symbol;
  Binding binding;
};

Operator operator_of(Op op) {
  switch (op) {
    case Op::negate: return {"-", Binding::prefix};
    case Op::bit_not: return {"~", Binding::prefix};
    case Op::add: return {"+", Binding::sum};
    case Op::subtract: return {"-", Binding::sum};
    case Op::multiply: return {"*", Binding::product};
    case Op::divide: return {"/", Binding::product};
    case Op::modulo: return {"%", Binding::product};
    case Op::bit_and: return {"&", Binding::bits};
    case Op::bit_or: return {"|", Binding::bits};
    case Op::bit_xor: return {"^", Binding::bits};
    case Op::shift_left: return {"<<", Binding::bits};
    case Op::shift_right: return {">>", Binding::bits};
    case Op::less: return {"<", Binding::comparison};
    case Op::less_equal: return {"<=", Binding::comparison};
    case Op::equal: return {"==", Binding::comparison};
    case Op::not_equal: return {"!=", Binding::comparison};
    default: internal_error("an operation has no operator");
  }
}

Phrase combine(Op op, const Phrase& a, const Phrase& b) {
  const auto [symbol, binding] = operator_of(op);
  if (binding == Binding::prefix) return {std::string(symbol) + a.at_least(Binding::atom), binding};
  Binding left = Binding::prefix, right = Binding::prefix;
  if (binding == Binding::comparison) left = right = Binding::sum;
  if (binding >= Binding::sum) left = binding;
  if (binding == Binding::sum) right = Binding::product;
  // x + -1 reads better as x - 1, and is the same.
  if (op == Op::add && b.binding == Binding::prefix && b.text.starts_with('-') &&
      b.text.find_first_not_of("0123456789.fl", 1) == std::string::npos) {
    return {fmt::format("{} - {}", a.at_least(left), b.text.substr(1)), binding};
  }
  return {fmt::format("{} {} {}", a.at_least(left), symbol, b.at_least(right)), binding};
}

Phrase reinterpret(Type type, int lanes, const Phrase& value) {
  return {fmt::format("as_{}({})", type_name(type, lanes), value.text)};
}

Phrase choice(const Phrase& condition, const Phrase& a, const Phrase& b) {
  return {fmt::format("{} ? {} : {}", condition.at_least(Binding::logic),
                      a.at_least(Binding::logic), b.at_least(Binding::logic)),
          Binding::choice};
}

Type unsigned_of(Type type) { return integer_type(size_of(type), false); }

}  // namespace

Phrase Expressions::phrase(const Instruction& instruction) {
  const auto first = [&]() -> const Phrase& { return phrases_[instruction.operands[0]]; };
  switch (instruction.code) {
    case Code::constant: {
      std::string text = spelling_.literal(instruction.type, instruction.bits);
      const bool has_prefix = text.starts_with('-') || text.starts_with('(');
      return {std::move(text), has_prefix ? Binding::prefix : Binding::atom};
    }
    case Code::global_id:
    case Code::local_id:
    case Code::group_id: return spelling_.id(instruction, kernel_.geometry);
    case Code::compute: return compute(instruction);
    case Code::ramp: return ramp(instruction);
    case Code::compose: return compose(instruction);
    case Code::extract: {
      const Phrase lane = spelling_.lane(instruction.type, first().text, instruction.bits);
      return instruction.type == Type::boolean ? combine(Op::not_equal, lane, {"0"}) : lane;
    }
    case Code::any_lane: return {fmt::format("any({})", first().text)};
    case Code::all_lanes: return {fmt::format("all({})", first().text)};
    case Code::shuffle: return spelling_.shuffle(instruction, first());
    case Code::estimate:
    case Code::seldom:
    case Code::is_exact: return call(spelling_.function(instruction, Type::f32), instruction);
    case Code::alias: return first();
    case Code::load: return load(instruction);
    case Code::atomic: return atomic(instruction);
    default: internal_error("an instruction has no expression");
  }
}

Phrase Expressions::widened(Value value, int lanes, int mask_bytes) {
  const Instruction& instruction = kernel_[value];
  const Phrase& plain = phrases_[value];
  if (lanes == 1) return plain;
  const std::string type = type_name(instruction.type, lanes, mask_bytes);
  const bool is_mask = instruction.type == Type::boolean;
  if (instruction.lanes == 1) {
    return {fmt::format("({})({})", type, is_mask ? choice(plain, {"-1"}, {"0"}).text : plain.text),
            Binding::prefix};
  }
  if (!is_mask || instruction.mask_bytes == mask_bytes) return plain;
  const Instruction resize{
      .type = integer_type(mask_bytes, true), .lanes = lanes, .op = Op::convert};
  const Type from = integer_type(instruction.mask_bytes, true);
  return {fmt::format("{}({})", spelling_.function(resize, from), plain.text)};
}

Phrase Expressions::compute(const Instruction& instruction) {
  if (instruction.op == Op::select) return select(instruction);
  const Value first = instruction.operands[0];
  const std::string function = spelling_.function(instruction, kernel_[first].type);
  if (!function.empty()) return call(function, instruction);
  if (instruction.op != Op::convert && instruction.op != Op::bit_cast) return infix(instruction);
  return spelling_.cast_to(instruction.type, phrases_[first]);
}

Phrase Expressions::infix(const Instruction& instruction) {
  const Op op = instruction.op;
  const Value a = instruction.operands.front(), b = instruction.operands.back();
  if (kernel_[a].type == Type::boolean) return logic(instruction);
  const bool shifts_sign = op == Op::shift_left && kernel_[a].facts.low < 0;
  const bool is_promoted =
      instruction.lanes == 1 && is_integer(instruction.type) && size_of(instruction.type) < 4;
  if ((instruction.may_wrap || shifts_sign) && (is_signed(instruction.type) || is_promoted)) {
    return wrapping(instruction);
  }
  const bool is_shift = op == Op::shift_left || op == Op::shift_right;
  const Phrase result = combine(op, widened(a, is_shift ? instruction.lanes : 1), phrases_[b]);
  return is_promoted ? spelling_.cast_to(instruction.type, result) : result;
}

/// Signed overflow is undefined, and small scalars are promoted to int, so go through unsigned.
Phrase Expressions::wrapping(const Instruction& instruction) {
  const int lanes = instruction.lanes;
  const auto operand = [&](Value value) {
    if (lanes > 1) return reinterpret(unsigned_of(instruction.type), lanes, widened(value, lanes));
    return cast(size_of(instruction.type) == 8 ? "ulong" : "uint", phrases_[value]);
  };
  const Phrase result = combine(instruction.op, operand(instruction.operands.front()),
                                operand(instruction.operands.back()));
  return lanes > 1 ? reinterpret(instruction.type, lanes, result)
                   : spelling_.cast_to(instruction.type, result);
}

Phrase Expressions::logic(const Instruction& instruction) {
  const Op op = instruction.op;
  const Phrase a = widened(instruction.operands.front(), instruction.lanes, instruction.mask_bytes);
  const Phrase b = widened(instruction.operands.back(), instruction.lanes, instruction.mask_bytes);
  if (instruction.lanes > 1) return combine(op, a, b);
  if (op == Op::bit_not) return {"!" + a.at_least(Binding::atom), Binding::prefix};
  if (op == Op::bit_xor) return combine(Op::not_equal, a, b);
  const bool continues_chain = kernel_[instruction.operands.front()].op == op;
  return {
      fmt::format("{} {} {}", a.at_least(continues_chain ? Binding::logic : Binding::comparison),
                  op == Op::bit_and ? "&&" : "||", b.at_least(Binding::comparison)),
      Binding::logic};
}

Phrase Expressions::select(const Instruction& instruction) {
  const int lanes = instruction.lanes;
  const Value condition = instruction.operands[0];
  const Phrase if_true = widened(instruction.operands[1], lanes);
  const Phrase if_false = widened(instruction.operands[2], lanes);
  if (kernel_[condition].lanes > 1) {
    return {fmt::format("select({}, {}, {})", if_false.text, if_true.text,
                        widened(condition, lanes, size_of(instruction.type)).text)};
  }
  const Phrase result = choice(phrases_[condition], if_true, if_false);
  const bool is_promoted = lanes == 1 && size_of(instruction.type) < 4;
  return is_promoted ? spelling_.cast_to(instruction.type, result) : result;
}

Phrase Expressions::call(std::string_view function, const Instruction& instruction) {
  std::vector<std::string> arguments;
  for (const Value operand : instruction.operands) {
    arguments.push_back(widened(operand, instruction.lanes).text);
  }
  return {fmt::format("{}({})", function, fmt::join(arguments, ", "))};
}

Phrase Expressions::ramp(const Instruction& instruction) {
  const int lanes = instruction.lanes;
  std::vector<std::int64_t> offsets(lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    offsets[lane] = lane * static_cast<std::int64_t>(instruction.bits);
  }
  const Value base = instruction.operands[0];
  const Phrase steps{
      fmt::format("({})({})", type_name(instruction.type, lanes), fmt::join(offsets, ", ")),
      Binding::prefix};
  if (!instruction.may_wrap) return combine(Op::add, phrases_[base], steps);
  const Type bits = unsigned_of(instruction.type);
  return reinterpret(
      instruction.type, lanes,
      combine(Op::add, reinterpret(bits, 1, phrases_[base]), reinterpret(bits, lanes, steps)));
}

Phrase Expressions::compose(const Instruction& instruction) {
  const Values& lanes = instruction.operands;
  std::vector<std::string> parts;
  for (std::size_t next = 0; next < lanes.size();) {
    const Instruction& first = kernel_[lanes[next]];
    if (instruction.type == Type::boolean) {
      parts.push_back(choice(phrases_[lanes[next++]], {"-1"}, {"0"}).text);
      continue;
    }
    // Lanes from one vector become one swizzle, of a length that is a vector's.
    std::size_t run = 1;
    while (spelling_.computes_on_vectors() && first.code == Code::extract &&
           next + run < lanes.size() && kernel_[lanes[next + run]].code == Code::extract &&
           kernel_[lanes[next + run]].operands == first.operands) {
      ++run;
    }
    if (run > 4) run = std::bit_floor(run);
    parts.push_back(phrases_[lanes[next]].text);
    for (std::size_t i = 1; i < run; ++i) {
      parts.back() += fmt::format("{:x}", kernel_[lanes[next + i]].bits);
    }
    next += run;
  }
  return spelling_.vector(instruction.type, instruction.lanes,
                          fmt::to_string(fmt::join(parts, ", ")));
}

std::string Expressions::elements(int memory) const {
  const Memory& array = kernel_.memories[memory];
  if (array.lanes == 1) return memory_names_[memory];
  return fmt::format("(({}{}*){})", spelling_.qualifier(array.space), spelling_.type(array.type),
                     memory_names_[memory]);
}

std::string Expressions::pointer(int memory, Value index) {
  return fmt::format("&{}[{}]", elements(memory), phrases_[index].text);
}

Phrase Expressions::place(const Instruction& access, Value index) {
  const Memory& memory = kernel_.memories[access.memory];
  const std::string& name = memory_names_[access.memory];
  if (memory.space == Space::variable) return {name};
  const std::string& subscript = phrases_[index].text;
  if (access.lanes == 1) return {fmt::format("{}[{}]", elements(access.memory), subscript)};
  if (memory.lanes > 1) return {fmt::format("{}[{}]", name, subscript)};
  return {
      fmt::format("*({}{}{}*){}", spelling_.qualifier(memory.space), memory.written ? "" : "const ",
                  spelling_.type(access.type, access.lanes), pointer(access.memory, index)),
      Binding::prefix};
}

std::string Expressions::function_for(const Instruction& access) {
  const Memory& memory = kernel_.memories[access.memory];
  if (memory.space == Space::variable || access.lanes == 1) return "";
  if (!access.aligned) return spelling_.unaligned_function(access, memory.space);
  return memory.is_passing ? spelling_.passing_function(access) : "";
}

Phrase Expressions::load(const Instruction& instruction) {
  if (instruction.operands.empty()) return place(instruction, no_value);
  const Value index = instruction.operands[0];
  if (const std::string function = function_for(instruction); !function.empty())
    return {fmt::format("{}(0, {})", function, pointer(instruction.memory, index))};
  if (instruction.operands.size() == 1) return place(instruction, index);
  const bool is_scalar = instruction.lanes == 1;
  const Phrase zero =
      is_scalar ? Phrase{"0"} : spelling_.vector(instruction.type, instruction.lanes, "");
  const Phrase guarded = choice(phrases_[instruction.operands[1]], place(instruction, index), zero);
  return is_scalar && size_of(instruction.type) < 4 ? spelling_.cast_to(instruction.type, guarded)
                                                    : guarded;
}

Phrase Expressions::atomic(const Instruction& instruction) {
  std::vector<std::string> arguments{pointer(instruction.memory, instruction.operands[0])};
  for (std::size_t i = 1; i < instruction.operands.size(); ++i) {
    arguments.push_back(phrases_[instruction.operands[i]].text);
  }
  const std::string function =
      spelling_.atomic_function(static_cast<AtomicKind>(instruction.bits), instruction.type,
                                kernel_.memories[instruction.memory].space);
  return {fmt::format("{}({})", function, fmt::join(arguments, ", "))};
}

}  // namespace heddle::detail
