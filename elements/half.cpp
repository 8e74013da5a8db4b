#include <bit>
#include <cmath>
#include <heddle/elements/half.hpp>

namespace heddle {
namespace {

constexpr std::uint16_t sign_bit = 0x8000, infinity_bits = 0x7c00, quiet_bit = 0x0200;
constexpr int dropped_bits = 13;
constexpr std::uint32_t exponent_rebias = (127 - 15) << 23;

std::uint32_t magnitude_bits(float magnitude) {
  const auto bits = std::bit_cast<std::uint32_t>(magnitude);
  if (std::isnan(magnitude)) return infinity_bits | quiet_bit | ((bits >> dropped_bits) & 0x3ff);
  if (magnitude >= 65520.0F) return infinity_bits;
  // A subnormal half counts units of 2^-24.
  if (magnitude < 0x1p-14F) return static_cast<std::uint32_t>(std::nearbyint(magnitude * 0x1p24F));
  const std::uint32_t tie_to_even = 0xfff + ((bits >> dropped_bits) & 1);
  return (bits - exponent_rebias + tie_to_even) >> dropped_bits;
}

}  // namespace

half::half(float value)
    : bits_(static_cast<std::uint16_t>((std::signbit(value) ? sign_bit : 0) |
                                       magnitude_bits(std::fabs(value)))) {}

/// An inexact float with an odd last bit lies on no tie, so the second rounding does no harm.
float half::odd_float(long double value) {
  const auto nearest = static_cast<float>(value);
  const bool is_even = std::bit_cast<std::uint32_t>(nearest) % 2 == 0;
  return std::isfinite(nearest) && nearest != value && is_even ? std::nexttoward(nearest, value)
                                                               : nearest;
}

half::operator float() const {
  const std::uint32_t rest = bits_ & 0x7fffU;
  float magnitude = static_cast<float>(rest) * 0x1p-24F;
  if (rest >= infinity_bits) {
    magnitude = std::bit_cast<float>(0x7f800000U | rest << dropped_bits);
  } else if (rest >= 0x0400) {
    magnitude = std::bit_cast<float>((rest << dropped_bits) + exponent_rebias);
  }
  return (bits_ & sign_bit) != 0 ? -magnitude : magnitude;
}

}  // namespace heddle
