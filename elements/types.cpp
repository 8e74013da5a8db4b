#include "elements/types.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Real>
Real real_of(Number number) {
  if (number.type == Type::f64) return static_cast<Real>(std::bit_cast<double>(number.bits));
  if (number.type == Type::u64) return static_cast<Real>(number.bits);
  return static_cast<Real>(static_cast<std::int64_t>(number.bits));
}

std::string text_of(Number number) {
  if (number.type == Type::f64) return fmt::format("{}", real_of<double>(number));
  if (number.type == Type::u64) return fmt::format("{}", number.bits);
  return fmt::format("{}", static_cast<std::int64_t>(number.bits));
}

bool fits(Type type, Number integer) {
  const auto value = static_cast<std::int64_t>(integer.bits);
  if (integer.type == Type::i64 && value < 0) {
    return value >= static_cast<std::int64_t>(lowest_literal(type));
  }
  return integer.bits <= highest_literal(type);
}

}  // namespace

std::string_view name_of(Type type) {
  constexpr std::array<std::string_view, 12> names{"bool",     "int8_t",  "uint8_t",  "int16_t",
                                                   "uint16_t", "int32_t", "uint32_t", "int64_t",
                                                   "uint64_t", "half",    "float",    "double"};
  return names[static_cast<std::size_t>(type)];
}

std::uint64_t wrap_literal(Type type, std::uint64_t bits) {
  if (type == Type::boolean) return bits & 1;
  const int unused = 64 - 8 * size_of(type);
  bits <<= unused;
  return is_signed(type) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> unused)
                         : bits >> unused;
}

std::uint64_t floating_literal(Type type, double value) {
  return type == Type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(value);
}

double floating_value(Type type, std::uint64_t bits) {
  return type == Type::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                           : std::bit_cast<double>(bits);
}

std::uint64_t lowest_literal(Type type) {
  if (is_floating(type)) return floating_literal(type, -infinity);
  return is_signed(type) ? ~highest_literal(type) : 0;
}

std::uint64_t highest_literal(Type type) {
  if (is_floating(type)) return floating_literal(type, infinity);
  if (type == Type::boolean) return 1;
  return ~std::uint64_t{0} >> (64 - 8 * size_of(type) + (is_signed(type) ? 1 : 0));
}

std::uint64_t identity_literal(ReductionKind kind, Type type) {
  if (kind == ReductionKind::min) return highest_literal(type);
  if (kind == ReductionKind::max) return lowest_literal(type);
  return literal_of(type, Number(kind == ReductionKind::product ? 1 : 0));
}

std::uint64_t nearest_literal(Type type, Number number) {
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(real_of<double>(number));
  return std::bit_cast<std::uint32_t>(type == Type::f32 ? real_of<float>(number)
                                                        : float{half(real_of<double>(number))});
}

bool is_out_of_range(Type type, Number number) {
  const double given = double_of(number);
  const double held = floating_value(loaded_type(type), nearest_literal(type, number));
  return held != given && (held == 0 || std::isinf(held));
}

std::uint64_t literal_of(Type type, Number number, Where where) {
  if (is_floating(type)) {
    if (is_out_of_range(type, number)) {
      fail(where, "the number {} does not fit {}, in which it would be {}: use a wider type",
           text_of(number), name_of(type), std::fabs(double_of(number)) < 1 ? "0" : "infinite");
    }
    return nearest_literal(type, number);
  }
  Number integer = number;
  if (number.type == Type::f64) {
    const auto value = real_of<double>(number);
    if (value == std::trunc(value) && std::fabs(value) < 0x1p63) {
      integer = Number(static_cast<std::int64_t>(value));
    }
  }
  if (integer.type == Type::f64 || !fits(type, integer)) {
    fail(where, "the number {} does not fit {}: cast the other operand to a type that holds it",
         text_of(number), name_of(type));
  }
  return integer.bits;
}

double double_of(Number number) { return real_of<double>(number); }

Number number_of(Type type, std::uint64_t literal) {
  if (is_floating(type)) return Number(floating_value(type, literal));
  return is_signed(type) ? Number(static_cast<std::int64_t>(literal)) : Number(literal);
}

}  // namespace heddle::detail
