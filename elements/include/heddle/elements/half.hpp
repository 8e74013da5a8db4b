#pragma once

#include <cstdint>
#include <type_traits>

namespace heddle {

/// An IEEE binary16 number. Fields store it in 16 bits; kernels compute with it as float.
class half {  // NOLINT(readability-identifier-naming): named like the built-in types
 public:
  half() = default;
  /// Rounds to the nearest half, ties to even.
  half(float value);
  /// Likewise, and only once: a detour through float could land on a tie.
  template <class Wider>
    requires std::is_same_v<Wider, double> || std::is_same_v<Wider, long double>
  half(Wider value) : half(odd_float(value)) {}
  operator float() const;

  static constexpr half from_bits(std::uint16_t bits) {
    half result;
    result.bits_ = bits;
    return result;
  }
  constexpr std::uint16_t bits() const { return bits_; }

 private:
  static float odd_float(long double value);

  std::uint16_t bits_ = 0;
};

}  // namespace heddle
