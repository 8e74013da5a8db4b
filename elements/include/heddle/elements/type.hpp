// The scalar types of the language, as run-time tags and as C++ concepts.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <heddle/elements/half.hpp>
#include <type_traits>

namespace heddle::detail {

/// `f16` is a storage type: no value has it.
enum class Type : std::uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

template <class T>
concept Floating = std::same_as<T, float> || std::same_as<T, double>;
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;
/// A type that kernels compute with.
template <class T>
concept Computable = Floating<T> || Integer<T> || std::same_as<T, bool>;
/// A type that memory holds.
template <class T>
concept Storable = Computable<T> || std::same_as<T, half>;
template <class T>
concept HostNumber = Storable<T> || std::same_as<T, long double>;

/// What reading a stored `T` gives.
template <class T>
using Loaded = std::conditional_t<std::same_as<T, half>, float, T>;

template <Storable T>
constexpr Type type_of = [] {
  if constexpr (std::same_as<T, bool>) return Type::boolean;
  if constexpr (std::same_as<T, half>) return Type::f16;
  if constexpr (Floating<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  const int pair = std::countr_zero(sizeof(T));
  return static_cast<Type>(static_cast<int>(Type::i8) + 2 * pair + std::is_unsigned_v<T>);
}();

/// Throws where a double cannot stand for `value`.
double narrowed(long double value);

/// A host number that has not yet taken the type of its use.
struct Number {
  Type type = Type::i64;  // i64, u64 or f64
  std::uint64_t bits = 0;

  Number() = default;
  template <HostNumber T>
  explicit Number(T value) {
    if constexpr (std::integral<T>) {
      type = std::is_signed_v<T> ? Type::i64 : Type::u64;
      bits = static_cast<std::uint64_t>(+value);
    } else if constexpr (std::same_as<T, long double>) {
      *this = Number(narrowed(value));
    } else {
      type = Type::f64;
      bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    }
  }
};

}  // namespace heddle::detail
