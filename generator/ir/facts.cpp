#include "generator/ir/facts.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

constexpr Wide beyond_any_type = Wide{1} << 100;

Wide product(Wide a, Wide b) {
  const auto magnitude = [](Wide value) { return value < 0 ? -value : value; };
  if (a != 0 && magnitude(b) > beyond_any_type / magnitude(a)) {
    return (a < 0) == (b < 0) ? beyond_any_type : -beyond_any_type;
  }
  return a * b;
}

template <class Function>
Facts over_corners(const Facts& a, const Facts& b, int zero_bits, Function function) {
  const auto [low, high] = std::minmax({function(a.low, b.low), function(a.low, b.high),
                                        function(a.high, b.low), function(a.high, b.high)});
  return {low, high, std::min(zero_bits, 64)};
}

Facts truth(bool always, bool never) { return {always ? 1 : 0, never ? 0 : 1, 0}; }

Facts compare(Op op, const Facts& a, const Facts& b) {
  if (op == Op::less) return truth(a.high < b.low, a.low >= b.high);
  if (op == Op::less_equal) return truth(a.high <= b.low, a.low > b.high);
  const bool same = a.low == a.high && b.low == b.high && a.low == b.low;
  const bool apart = a.high < b.low || b.high < a.low;
  return op == Op::equal ? truth(same, apart) : truth(apart, same);
}

Facts bitwise(Op op, const Facts& a, const Facts& b, const Facts& any) {
  if (a.low == a.high && b.low == b.high) {
    const Wide value = op == Op::bit_and  ? a.low & b.low
                       : op == Op::bit_or ? a.low | b.low
                                          : a.low ^ b.low;
    return {value, value, 0};
  }
  if (op == Op::bit_and) {
    const int zero_bits = std::max(a.zero_bits, b.zero_bits);
    if (a.low < 0 && b.low < 0) return {any.low, any.high, zero_bits};
    return {0, std::min(a.low < 0 ? any.high : a.high, b.low < 0 ? any.high : b.high), zero_bits};
  }
  if (a.low < 0 || b.low < 0) return any;
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(a.high | b.high)));
  return {op == Op::bit_or ? std::max(a.low, b.low) : 0, (Wide{1} << bits) - 1,
          std::min(a.zero_bits, b.zero_bits)};
}

Facts shifted(Op op, Type type, const Facts& a, const Facts& count) {
  const bool known = count.low >= 0 && count.high < Wide{8} * size_of(type);
  if (op == Op::shift_right) {
    return known ? over_corners(a, count, 0, [](Wide v, Wide n) { return v >> n; })
                 : facts_of_type(type);
  }
  if (!known) return {-beyond_any_type, beyond_any_type, a.zero_bits};
  return over_corners(a, count, a.zero_bits + static_cast<int>(count.low),
                      [](Wide v, Wide n) { return product(v, Wide{1} << n); });
}

Facts remainder(const Facts& a, const Facts& b, const Facts& any) {
  if (b.low <= 0) return any;
  if (a.low == a.high && b.low == b.high) return {a.low % b.low, a.low % b.low, 0};
  return {std::clamp<Wide>(a.low, 1 - b.high, 0), std::clamp<Wide>(a.high, 0, b.high - 1),
          std::min(a.zero_bits, b.zero_bits)};
}

}  // namespace

Facts facts_of_type(Type type) {
  if (is_floating(type)) return {-beyond_any_type, beyond_any_type, 0};
  return {static_cast<std::int64_t>(lowest_literal(type)), highest_literal(type), 0};
}

Facts facts_of_literal(Type type, std::uint64_t literal) {
  if (is_floating(type)) return facts_of_type(type);
  const Wide value = is_signed(type) ? Wide{static_cast<std::int64_t>(literal)} : Wide{literal};
  return {value, value, std::countr_zero(literal)};
}

Facts derive_facts(Op op, Type type, std::span<const Facts> operands) {
  const Facts any = facts_of_type(type);
  if (is_floating(type)) return any;
  const Facts& a = operands.front();
  const Facts& b = operands.back();
  const int common_zeros = std::min(a.zero_bits, b.zero_bits);
  switch (op) {
    case Op::convert: return a;
    case Op::negate: return {-a.high, -a.low, a.zero_bits};
    case Op::add: return {a.low + b.low, a.high + b.high, common_zeros};
    case Op::subtract: return {a.low - b.high, a.high - b.low, common_zeros};
    case Op::multiply: return over_corners(a, b, a.zero_bits + b.zero_bits, product);
    case Op::divide:
      return b.low > 0 ? over_corners(a, b, 0, [](Wide n, Wide d) { return n / d; }) : any;
    case Op::modulo: return remainder(a, b, any);
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high), common_zeros};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high), common_zeros};
    case Op::bit_not: return {any.low + any.high - a.high, any.low + any.high - a.low, 0};
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return bitwise(op, a, b, any);
    case Op::shift_left:
    case Op::shift_right: return shifted(op, type, a, b);
    case Op::less:
    case Op::less_equal:
    case Op::equal:
    case Op::not_equal: return compare(op, a, b);
    case Op::select:
      return {std::min(operands[1].low, b.low), std::max(operands[1].high, b.high),
              std::min(operands[1].zero_bits, b.zero_bits)};
    default: return any;
  }
}

}  // namespace heddle::detail
