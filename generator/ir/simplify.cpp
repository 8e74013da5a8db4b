// The builder's algebra. No rule changes an integer result or reassociates a floating one.
#include <algorithm>

#include "generator/ir/builder.hpp"

namespace heddle::detail {
namespace {

bool commutes(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::min || op == Op::max ||
         op == Op::bit_and || op == Op::bit_or || op == Op::bit_xor;
}

bool may_overflow(Op op) {
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::negate ||
         op == Op::shift_left || op == Op::convert;
}

}  // namespace

Value Builder::apply(Op op, Value a, Value b) {
  return apply(op, is_comparison(op) ? Type::boolean : kernel_[a].type, {a, b});
}

Value Builder::select(Value condition, Value if_true, Value if_false) {
  return apply(Op::select, kernel_[if_true].type, {condition, if_true, if_false});
}

Value Builder::apply(Op op, Type type, Values operands, std::uint64_t bits) {
  Value result = simplify(op, type, operands, bits);
  if (result == no_value) result = legalise(op, type, operands);
  return result != no_value ? result : compute(op, type, std::move(operands), bits);
}

Facts Builder::exact_facts(Op op, Type type, const Values& operands) const {
  std::array<Facts, 3> facts;
  for (std::size_t i = 0; i < operands.size(); ++i) facts[i] = kernel_[operands[i]].facts;
  return derive_facts(op, type, std::span(facts).first(operands.size()));
}

Value Builder::compute(Op op, Type type, Values operands, std::uint64_t bits) {
  Instruction instruction{.code = Code::compute, .type = type, .bits = bits, .op = op};
  instruction.facts = exact_facts(op, type, operands);
  if (const Facts any = facts_of_type(type); !instruction.facts.within(any)) {
    instruction.may_wrap = may_overflow(op);
    instruction.facts = {any.low, any.high, bits == 0 ? instruction.facts.zero_bits : 0};
  }
  for (const Value value : operands) {
    const Instruction& operand = kernel_[value];
    if (operand.lanes <= instruction.lanes) continue;
    instruction.lanes = operand.lanes;
    instruction.mask_bytes =
        operand.type == Type::boolean ? operand.mask_bytes : size_of(operand.type);
  }
  instruction.operands = std::move(operands);
  return add_value(std::move(instruction));
}

Value Builder::narrowed(Value value) {
  const Instruction& wide = kernel_[value];
  if (wide.type != Type::i64) return value;
  if (wide.code == Code::constant && wide.facts.within(facts_of_type(Type::i32))) {
    return constant(Type::i32, wide.bits);
  }
  const bool is_widened = wide.code == Code::compute && wide.op == Op::convert &&
                          kernel_[wide.operands[0]].type == Type::i32;
  return is_widened ? wide.operands[0] : value;
}

Value Builder::simplify(Op op, Type type, Values& operands, std::uint64_t& bits) {
  if (op == Op::convert) {
    if (const Value result = simplify_convert(type, operands, bits); result != no_value)
      return result;
  }
  const Value a = operands.front();
  if (op == Op::select) {
    if (const auto known = literal(a)) return operands[*known != 0 ? 1 : 2];
    if (operands[1] == operands[2]) return operands[1];
  }
  // A half that is only copied keeps its bits, even those of a NaN.
  const bool undoes = (op == Op::to_half && kernel_[a].op == Op::from_half) ||
                      ((op == Op::bit_not || op == Op::negate) && kernel_[a].op == op);
  if (undoes) return kernel_[a].operands[0];
  if (op == Op::bit_cast && kernel_[a].type == type) return a;
  if (is_floating(type)) return simplify_floating(op, type, operands);

  if (const Facts facts = exact_facts(op, type, operands); facts.low == facts.high) {
    const bool is_exact = facts.within(facts_of_type(type));
    if (is_exact || (op != Op::convert && op != Op::multiply && op != Op::shift_left)) {
      return constant(type, wrap_literal(type, static_cast<std::uint64_t>(facts.low)));
    }
  }
  if (commutes(op) && literal(a)) std::swap(operands[0], operands[1]);
  Value result = simplify_integer(op, type, operands);
  if (result == no_value && bits == 0) result = keep_ramp(op, type, operands);
  if (result == no_value) result = narrow(op, type, operands);
  if (result == no_value) result = gather_constants(op, type, operands);
  return result;
}

Value Builder::simplify_convert(Type type, Values& operands, std::uint64_t& bits) {
  const Instruction& from = kernel_[operands[0]];
  if (from.type == type) return operands[0];
  if (!is_integer(from.type)) return no_value;
  if (is_integer(type) && from.facts.within(facts_of_type(type))) bits = 0;
  const bool kept_its_value = from.code == Code::compute && from.op == Op::convert &&
                              is_integer(kernel_[from.operands[0]].type) && !from.may_wrap;
  return kept_its_value ? apply(Op::convert, type, {from.operands[0]}, bits) : no_value;
}

Value Builder::simplify_floating(Op op, Type type, const Values& operands) {
  const auto is = [&](Value value, double number) {
    return literal(value) == floating_literal(type, number);
  };
  if (op == Op::pow && is(operands[1], 2)) return apply(Op::multiply, operands[0], operands[0]);
  if (op == Op::negate && literal(operands[0])) {
    return constant(type, kernel_[operands[0]].bits ^ floating_literal(type, -0.0));
  }
  if (op != Op::multiply && op != Op::fma) return no_value;
  for (const std::size_t side : {0, 1}) {
    const Value other = operands[1 - side];
    if (is(operands[side], 1)) return op == Op::fma ? apply(Op::add, operands[2], other) : other;
    if (is(operands[side], -1)) {
      return op == Op::fma ? apply(Op::subtract, operands[2], other)
                           : apply(Op::negate, type, {other});
    }
  }
  return no_value;
}

Value Builder::simplify_integer(Op op, Type type, const Values& operands) {
  const Value a = operands.front(), b = operands.back();
  const Facts left = kernel_[a].facts, right = kernel_[b].facts;
  const auto known = literal(b);
  switch (op) {
    case Op::subtract:
      if (known && is_signed(type)) {
        return apply(Op::add, a, constant(type, wrap_literal(type, -*known)));
      }
      return known == 0 ? a : no_value;
    case Op::add:
    case Op::bit_xor:
    case Op::shift_left:
    case Op::shift_right: return known == 0 ? a : no_value;
    case Op::bit_or: return known == 0 || a == b ? a : no_value;
    case Op::bit_and:
      return known == wrap_literal(type, ~std::uint64_t{0}) || a == b ? a : no_value;
    case Op::multiply: return known == 1 ? a : no_value;
    case Op::divide: {
      const Instruction& product = kernel_[a];
      if (known && *known != 0 && product.op == Op::multiply && !product.may_wrap &&
          product.operands[1] == b) {
        return product.operands[0];
      }
      return known == 1 ? a : no_value;
    }
    case Op::modulo: return left.low >= 0 && left.high < right.low ? a : no_value;
    case Op::min: return left.high <= right.low ? a : right.high <= left.low ? b : no_value;
    case Op::max: return left.low >= right.high ? a : right.low >= left.high ? b : no_value;
    case Op::bit_not: {
      const Instruction& test = kernel_[a];
      if (test.op != Op::equal && test.op != Op::not_equal) return no_value;
      return apply(test.op == Op::equal ? Op::not_equal : Op::equal, type, test.operands);
    }
    default: return no_value;
  }
}

Value Builder::narrow(Op op, Type type, const Values& operands) {
  const bool is_shift = op == Op::shift_left || op == Op::shift_right;
  if (op < Op::negate || is_call(op) || kernel_[operands.back()].type != Type::i64 ||
      (is_shift && !kernel_[operands.back()].facts.within({0, 31}))) {
    return no_value;
  }
  Values narrow_operands;
  for (const Value operand : operands) {
    narrow_operands.push_back(narrowed(operand));
    if (kernel_[narrow_operands.back()].type == Type::i64) return no_value;
  }
  if (type == Type::boolean) return apply(op, type, std::move(narrow_operands));
  if (!exact_facts(op, type, operands).within(facts_of_type(Type::i32))) return no_value;
  return convert(type, apply(op, Type::i32, std::move(narrow_operands)));
}

/// Moves constants to the end of a sum, so that neighbouring cells share the rest of their index.
Value Builder::gather_constants(Op op, Type type, const Values& operands) {
  if ((op != Op::add && op != Op::multiply) || !is_signed(type)) return no_value;
  const Facts any = facts_of_type(type);
  for (const std::size_t side : {0, 1}) {
    const Instruction& sum = kernel_[operands[side]];
    if (sum.op != Op::add || sum.may_wrap || !sum.name.empty() || !literal(sum.operands[1]))
      continue;
    const Value rest = sum.operands[0], offset = sum.operands[1], other = operands[1 - side];
    if (op == Op::add && literal(other)) {
      if (!exact_facts(op, type, {offset, other}).within(any)) continue;
      return apply(Op::add, rest, apply(Op::add, offset, other));
    }
    const Values inner = side == 0 ? Values{rest, other} : Values{other, rest};
    if (!exact_facts(op, type, inner).within(any)) continue;
    if (op == Op::add) return apply(Op::add, apply(op, type, inner), offset);
    if (!literal(other) || !exact_facts(op, type, {offset, other}).within(any)) continue;
    const Value scaled = apply(op, type, inner);
    return apply(Op::add, scaled, apply(op, offset, other));
  }
  return no_value;
}

}  // namespace heddle::detail
