// Rewrites operations whose meaning in the language is not their meaning in a C-family dialect.
#include <algorithm>

#include "generator/ir/builder.hpp"

namespace heddle::detail {

Value Builder::legalise(Op op, Type type, Values& operands) {
  const Value a = operands.front(), b = operands.back();
  if (kernel_[b].type == Type::boolean) return legalise_on_bools(op, type, operands);
  if ((op == Op::min || op == Op::max) && is_floating(type)) {
    const Value wins = op == Op::min ? apply(Op::less, a, b) : apply(Op::less, b, a);
    return select(apply(Op::bit_or, wins, apply(Op::not_equal, a, a)), a, b);
  }
  if ((op == Op::divide || op == Op::modulo) && is_integer(type)) {
    return guarded_division(op, type, a, b);
  }
  // NaN becomes a sign bit, not 0: on NVIDIA, Intel, Rusticl and Oclgrind, each for some types.
  if (const Type from = kernel_[a].type;
      op == Op::convert && is_floating(from) && is_integer(type)) {
    const Value is_number = apply(Op::equal, a, a);
    operands[0] = select(is_number, a, constant(from, 0));
  }
  if (op == Op::mad_sat && type == Type::i64) return saturated_mad(a, operands[1], b);
  // Intel's is wrong for vectors of 32-bit integers.
  if (op == Op::mad_sat && size_of(type) == 4) {
    const Type wide = integer_type(8, is_signed(type));
    const Value product = apply(Op::multiply, convert(wide, a), convert(wide, operands[1]));
    const Value sum = apply(Op::add, product, convert(wide, b));
    return apply(Op::convert, type, {sum}, Conversion{.saturate = true}.packed());
  }
  // Intel's loses the sign of a result that underflows.
  if (op == Op::pown && type == Type::f32) {
    const Value power = compute(op, type, operands);
    const Value last_bit = apply(Op::bit_and, b, constant(Type::i32, 1));
    const Value is_even = apply(Op::equal, last_bit, constant(Type::i32, 0));
    return select(is_even, power, apply(Op::copysign, power, a));
  }
  // PoCL's functions of pi lose the sign of zero.
  if (op == Op::atanpi) return apply(Op::copysign, compute(op, type, operands), a);
  if (op == Op::sinpi || op == Op::cospi || op == Op::tanpi) {
    const Value result = compute(op, type, operands), zero = constant(type, 0);
    Value signed_zero = op == Op::cospi ? zero : apply(Op::copysign, zero, a);
    if (op == Op::tanpi) {
      const Value half = constant(type, literal_of(type, Number(0.5)));
      const Value turns = apply(Op::multiply, apply(Op::trunc, type, {a}), half);
      const Value is_even = apply(Op::equal, apply(Op::trunc, type, {turns}), turns);
      signed_zero = select(is_even, signed_zero, apply(Op::negate, type, {signed_zero}));
    }
    return select(apply(Op::equal, result, zero), signed_zero, result);
  }
  if (op == Op::shift_left || op == Op::shift_right) {
    const int last_bit = 8 * size_of(type) - 1;
    if (kernel_[b].facts.within({0, last_bit})) return no_value;
    return apply(op, a,
                 apply(Op::bit_and, b, constant(type, static_cast<std::uint64_t>(last_bit))));
  }
  return no_value;
}

/// In 128 bits, since NVIDIA's own function misses some overflows.
Value Builder::saturated_mad(Value a, Value b, Value c) {
  const auto sign_of = [&](Value value) { return apply(Op::shift_right, value, index(63)); };
  const Value product = apply(Op::multiply, a, b), low = apply(Op::add, product, c);
  const Value unsigned_low = convert(Type::u64, low);
  const Value carry =
      convert(Type::i64, apply(Op::less, unsigned_low, convert(Type::u64, product)));
  const Value high_product = apply(Op::mul_hi, a, b);
  const Value high = apply(Op::add, apply(Op::add, high_product, carry), sign_of(c));
  const Value limit =
      apply(Op::bit_xor, sign_of(high), constant(Type::i64, highest_literal(Type::i64)));
  return select(apply(Op::equal, high, sign_of(low)), low, limit);
}

/// A true lane of a vector is -1, so bools meet only the logical operations.
Value Builder::legalise_on_bools(Op op, Type type, const Values& operands) {
  const Value a = operands.front(), b = operands.back();
  switch (op) {
    case Op::convert: {
      const Value one = constant(type, literal_of(type, Number(1)));
      return select(a, one, constant(type, 0));
    }
    case Op::min: return both(a, b);
    case Op::max: return apply(Op::bit_or, a, b);
    case Op::less: return both(negation(a), b);
    case Op::less_equal: return apply(Op::bit_or, negation(a), b);
    case Op::equal: return negation(apply(Op::bit_xor, a, b));
    case Op::not_equal: return apply(Op::bit_xor, a, b);
    case Op::select: {
      const Value chosen = both(a, operands[1]);
      return apply(Op::bit_or, chosen, both(negation(a), b));
    }
    default: return no_value;
  }
}

/// Dividing by 1 instead never traps, and gives the wrapped result of `lowest / -1`.
Value Builder::guarded_division(Op op, Type type, Value dividend, Value divisor) {
  Value traps = apply(Op::equal, divisor, constant(type, 0));
  if (is_signed(type)) {
    const Value is_lowest = apply(Op::equal, dividend, constant(type, lowest_literal(type)));
    const Value is_minus_one = apply(Op::equal, divisor, constant(type, ~std::uint64_t{0}));
    traps = apply(Op::bit_or, traps, both(is_lowest, is_minus_one));
  }
  return compute(op, type, {dividend, select(traps, constant(type, 1), divisor)});
}

}  // namespace heddle::detail
