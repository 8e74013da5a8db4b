#include "values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace heddle::oracle {
namespace {

using Wide = __int128_t;

constexpr Exact infinity = std::numeric_limits<Exact>::infinity();

Wide wide_value(Type type, Bits value) {
  return is_signed(type) ? Wide{static_cast<std::int64_t>(value)} : Wide{value};
}

Bits saturated(Type type, Wide value) {
  return static_cast<Bits>(std::clamp(value, wide_value(type, lowest_literal(type)),
                                      wide_value(type, highest_literal(type))));
}

template <class Real>
Bits bits_of(Real value) {
  return std::bit_cast<std::conditional_t<sizeof(Real) == 4, std::uint32_t, Bits>>(value);
}

template <class Real>
Bits rounded_real(Exact value, Rounding rounding) {
  constexpr Real far = std::numeric_limits<Real>::infinity();
  if (rounding == Rounding::zero) rounding = value < 0 ? Rounding::up : Rounding::down;
  const auto nearest = static_cast<Real>(value);
  if (rounding == Rounding::up && nearest < value) return bits_of(std::nextafter(nearest, far));
  if (rounding == Rounding::down && nearest > value) return bits_of(std::nextafter(nearest, -far));
  return bits_of(nearest);
}

Exact whole_number(Exact value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest: return std::nearbyint(value);
    case Rounding::up: return std::ceil(value);
    case Rounding::down: return std::floor(value);
    default: return std::trunc(value);
  }
}

Bits saturated_multiply_add(Type type, Wide a, Wide b, Wide c) {
  Wide result = 0;
  // Only unsigned 64-bit operands can overflow 128 bits.
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result)) {
    return highest_literal(type);
  }
  return saturated(type, result);
}

/// The result is not yet wrapped.
Bits integer_operation(Op op, Type type, const Arguments& arguments) {
  const auto [x, y, z] = arguments;
  const Wide a = wide_value(type, x), b = wide_value(type, y);
  const int width = 8 * size_of(type);
  const Bits pattern = x & (~Bits{0} >> (64 - width));
  const auto count = static_cast<int>(y % width);
  switch (op) {
    case Op::negate: return 0 - x;
    case Op::add: return x + y;
    case Op::subtract: return x - y;
    case Op::multiply: return x * y;
    case Op::divide: return b == 0 ? 0 : static_cast<Bits>(a / b);
    case Op::modulo: return b == 0 ? 0 : static_cast<Bits>(a % b);
    case Op::min: return a < b ? x : y;
    case Op::max: return a < b ? y : x;
    case Op::bit_not: return ~x;
    case Op::bit_and: return x & y;
    case Op::bit_or: return x | y;
    case Op::bit_xor: return x ^ y;
    case Op::shift_left: return x << count;
    case Op::shift_right: return static_cast<Bits>(a >> count);
    case Op::clz: return width - std::bit_width(pattern);
    case Op::popcount: return std::popcount(pattern);
    case Op::add_sat: return saturated(type, a + b);
    case Op::sub_sat: return saturated(type, a - b);
    case Op::hadd: return static_cast<Bits>((a + b) >> 1);
    case Op::rhadd: return static_cast<Bits>((a + b + 1) >> 1);
    case Op::mul_hi:
      return static_cast<Bits>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> width);
    case Op::rotate: return count == 0 ? x : pattern << count | pattern >> (width - count);
    case Op::mad_sat: return saturated_multiply_add(type, a, b, wide_value(type, z));
    default: throw std::logic_error("this is not an operation on integers");
  }
}

template <class Real>
Bits real_operation(Op op, const Arguments& arguments) {
  constexpr Type type = type_of<Real>;
  const auto a = static_cast<Real>(floating_value(type, arguments[0]));
  const auto b = static_cast<Real>(floating_value(type, arguments[1]));
  const auto c = static_cast<Real>(floating_value(type, arguments[2]));
  switch (op) {
    case Op::negate: return bits_of(-a);
    case Op::add: return bits_of(a + b);
    case Op::subtract: return bits_of(a - b);
    case Op::multiply: return bits_of(a * b);
    case Op::divide: return bits_of(a / b);
    case Op::min: return bits_of(std::isnan(a) || a < b ? a : b);
    case Op::max: return bits_of(std::isnan(a) || a > b ? a : b);
    case Op::fma: return bits_of(std::fma(a, b, c));
    case Op::sqrt: return bits_of(std::sqrt(a));
    case Op::fdim: return bits_of(std::fdim(a, b));
    case Op::nextafter: return bits_of(std::nextafter(a, b));
    case Op::ilogb: return static_cast<Bits>(std::ilogb(a));
    case Op::isfinite: return std::isfinite(a);
    case Op::isinf: return std::isinf(a);
    case Op::isnan: return std::isnan(a);
    case Op::isnormal: return std::isnormal(a);
    case Op::signbit: return std::signbit(a);
    case Op::ldexp:
    case Op::pown:
    case Op::rootn:
      return rounded(type, maths_function(op, a, exact_value(Type::i32, arguments[1])));
    default: return rounded(type, maths_function(op, a, b));
  }
}

Bits convert(Type from, Type to, Conversion conversion, Bits value) {
  if (is_floating(from) || is_floating(to) || conversion.saturate) {
    return rounded(to, exact_value(from, value), conversion.rounding);
  }
  return wrap_literal(to, value);
}

}  // namespace

Exact exact_value(Type type, Bits value) {
  if (is_floating(type)) return floating_value(type, value);
  return static_cast<Exact>(wide_value(type, value));
}

Bits rounded(Type type, Exact value, Rounding rounding) {
  if (type == Type::f32) return rounded_real<float>(value, rounding);
  if (type == Type::f64) return rounded_real<double>(value, rounding);
  if (std::isnan(value)) return 0;
  const Exact whole = std::clamp(whole_number(value, rounding), -0x1p65L, 0x1p65L);
  return saturated(type, static_cast<Wide>(whole));
}

std::uint16_t encode_half(Exact value) {
  if (std::isnan(value)) return 0x7e00;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const Exact magnitude = std::min(std::fabs(value), 0x1p16L);
  const int exponent = std::ilogb(std::max(magnitude, 0x1p-14L));
  // The leading one, and any carry from rounding, add themselves to the exponent.
  const auto units = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return static_cast<std::uint16_t>(sign + (exponent + 14) * 1024 + units);
}

Bits decode_half(std::uint16_t half_bits) {
  const int exponent = half_bits >> 10 & 31, fraction = half_bits & 1023;
  Exact magnitude = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? infinity : std::nanl("");
  return rounded(Type::f32, half_bits >= 0x8000 ? -magnitude : magnitude);
}

Bits compute(Op op, Type type, const Arguments& arguments) {
  if (is_comparison(op)) {
    const Exact a = exact_value(type, arguments[0]), b = exact_value(type, arguments[1]);
    if (op == Op::less || op == Op::less_equal) return op == Op::less ? a < b : a <= b;
    return op == Op::equal ? a == b : a != b;
  }
  if (type == Type::f32) return real_operation<float>(op, arguments);
  if (type == Type::f64) return real_operation<double>(op, arguments);
  return wrap_literal(type, integer_operation(op, type, arguments));
}

Bits compute(const Node& node, const Arguments& arguments) {
  const Type from = node.operands[0]->type;
  const Bits first = arguments[0];
  switch (node.op) {
    case Op::select: return first != 0 ? arguments[1] : arguments[2];
    case Op::require:
      if (arguments[1] == 0) throw std::overflow_error("a sum or product overflows");
      return first;
    case Op::convert: return convert(from, node.type, Conversion::unpack(node.bits), first);
    case Op::bit_cast:
      return wrap_literal(integer_type(size_of(node.type), is_signed(node.type)), first);
    case Op::to_half: return encode_half(exact_value(from, first));
    case Op::from_half: return decode_half(static_cast<std::uint16_t>(first));
    default: return compute(node.op, from, arguments);
  }
}

std::string text_of(Type type, Bits value) {
  if (type == Type::f32) return fmt::format("{}", static_cast<float>(floating_value(type, value)));
  if (type == Type::f64) return fmt::format("{}", floating_value(type, value));
  return is_signed(type) ? std::to_string(static_cast<std::int64_t>(value)) : std::to_string(value);
}

}  // namespace heddle::oracle
