#include "runtime/io/picture/colour_map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace heddle::detail {
namespace {

std::uint8_t encode_srgb(double linear) {
  const double c = std::clamp(linear, 0.0, 1.0);
  const double encoded = c <= 0.0031308 ? 12.92 * c : 1.055 * std::pow(c, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * encoded));
}

// The matrices are the definition of the Oklab colour space.
Colour from_oklab(double lightness, double a, double b) {
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

/// `hue` is in degrees.
Colour from_oklch(double lightness, double chroma, double hue) {
  const double angle = hue * std::numbers::pi / 180;
  return from_oklab(lightness, chroma * std::cos(angle), chroma * std::sin(angle));
}

Colour glow(double level) {
  return from_oklch(std::lerp(0.12, 0.98, level),
                    0.04 + 0.14 * std::sin(std::numbers::pi * level * 0.92),
                    std::lerp(270.0, 470.0, level));
}

Colour diverging(double level) {
  const double distance = std::abs(2 * level - 1);
  const double hue = level < 0.5 ? std::lerp(225, 265, distance) : std::lerp(60, 20, distance);
  return from_oklch(std::lerp(0.98, 0.36, distance), 0.16 * std::sin(2.1 * distance), hue);
}

}  // namespace

std::vector<Colour> palette_of(Colours colours) {
  constexpr int levels = 255;
  const auto map = colours == Colours::diverging ? diverging : glow;
  std::vector<Colour> palette(levels);
  for (int k = 0; k < levels; ++k) palette[k] = map(k / (levels - 1.0));
  return palette;
}

}  // namespace heddle::detail
