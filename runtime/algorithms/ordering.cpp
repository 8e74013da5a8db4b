#include "runtime/algorithms/ordering.hpp"

namespace heddle::detail::algorithms {

Value ordinal(const Value& bits, Type type) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(type) - 1);
  if (!is_floating(type)) return is_signed(type) ? bits ^ sign : bits;

  constexpr std::uint64_t half_infinity = 0x7c00;
  const std::uint64_t infinity = type == Type::f16 ? half_infinity : highest_literal(type);
  const Value magnitude = bits & (sign - 1);
  const Value number = choose(bits < sign, sign + magnitude, sign - magnitude);
  return choose(magnitude <= infinity, number, highest_literal(bits.type()));
}

}  // namespace heddle::detail::algorithms
