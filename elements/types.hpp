// Facts about the scalar types, and how a literal of each is held in 64 bits.
#pragma once

#include <heddle/elements/op.hpp>
#include <heddle/elements/type.hpp>
#include <source_location>
#include <string>
#include <string_view>

namespace heddle::detail {

constexpr bool is_floating(Type type) { return type >= Type::f16; }
constexpr bool is_integer(Type type) { return type != Type::boolean && !is_floating(type); }
constexpr bool is_signed(Type type) { return is_integer(type) && static_cast<int>(type) % 2 == 1; }

constexpr int size_of(Type type) {
  const int position = static_cast<int>(type);
  if (is_floating(type)) return 2 << (position - static_cast<int>(Type::f16));
  return type == Type::boolean ? 1 : 1 << ((position - 1) / 2);
}

constexpr Type integer_type(int bytes, bool is_signed) {
  return static_cast<Type>(2 * std::countr_zero(static_cast<unsigned>(bytes)) +
                           (is_signed ? 1 : 2));
}

/// What reading a stored `type` gives.
constexpr Type loaded_type(Type type) { return type == Type::f16 ? Type::f32 : type; }

/// As a C++ user would name it.
std::string_view name_of(Type type);

// A literal holds a float's or double's own bits, or an integer extended to 64 bits by its sign.

/// Wraps `bits` into the range of an integer type.
std::uint64_t wrap_literal(Type type, std::uint64_t bits);
std::uint64_t floating_literal(Type type, double value);
double floating_value(Type type, std::uint64_t bits);
std::uint64_t lowest_literal(Type type);   // minus infinity, if the type has it
std::uint64_t highest_literal(Type type);  // likewise
/// What a reduction of no values gives.
std::uint64_t identity_literal(ReductionKind kind, Type type);

/// The nearest value of a floating `type`. That of a half is held as a float's.
std::uint64_t nearest_literal(Type type, Number number);
/// Whether rounding to a floating `type` makes a finite number infinite, or one that is not 0, 0.
bool is_out_of_range(Type type, Number number);
/// Throws if the number is not a value of an integer `type`, or out of a floating one's range.
std::uint64_t literal_of(Type type, Number number, std::source_location where = {});
double double_of(Number number);
Number number_of(Type type, std::uint64_t literal);

}  // namespace heddle::detail
