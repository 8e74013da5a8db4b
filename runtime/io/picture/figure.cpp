#include "runtime/io/picture/figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/io/picture/colour_map.hpp"
#include "runtime/io/picture/lettering.hpp"

namespace heddle::detail {
namespace {

constexpr Colour white{255, 255, 255}, grey{128, 128, 128}, ink{32, 32, 32};

struct Range {
  double low, high;

  /// From 0 to 1. The halves keep the widest range from overflowing.
  double level(double value) const {
    const double share = (value / 2 - low / 2) / (high / 2 - low / 2);
    return std::isnan(share) ? 0.5 : std::clamp(share, 0.0, 1.0);
  }
};

Range range_of(const std::vector<double>& values, const Picture& picture) {
  double least = std::numeric_limits<double>::max(), greatest = -least;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  if (least > greatest) least = greatest = 0;
  if (picture.colours == Colours::diverging) {
    greatest = std::max(-least, greatest);
    if (picture.low || picture.high)
      greatest = std::abs(picture.high ? *picture.high : *picture.low);
    least = -greatest;
  }
  Range range{picture.low.value_or(least), picture.high.value_or(greatest)};
  if (range.low < range.high) return range;
  const double room = std::max({1.0, std::abs(range.low) / 2, std::abs(range.high) / 2});
  if (picture.low) return {range.low, range.low + room};
  if (picture.high) return {range.high - room, range.high};
  return {range.low - room, range.high + room};
}

struct Tick {
  double level;
  std::string label;
};

/// Multiples of 1, 2 or 5 times a power of ten, with the digits that tell them apart.
std::vector<Tick> ticks_of(Range range) {
  const double rough = range.high / 6 - range.low / 6;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double ratio = rough / power;
  const double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
  const double largest = std::max(std::abs(range.low), std::abs(range.high));
  const double digits = 1 + std::floor(std::log10(largest)) - std::floor(std::log10(step));
  if (!(digits <= 15))
    return {{0, fmt::format("{}", range.low)}, {1, fmt::format("{}", range.high)}};
  std::vector<Tick> ticks;
  constexpr double slack = 1e-6;
  for (double k = std::ceil(range.low / step - slack); k <= range.high / step + slack; ++k) {
    const double value = k * step + 0.0;  // never -0
    const int precision = std::max(static_cast<int>(digits), 5);
    ticks.push_back({range.level(value), fmt::format("{:.{}g}", value, precision)});
  }
  return ticks;
}

/// Its sizes are in units of the lettering, which grows with the picture.
class ColourBar {
 public:
  ColourBar(Range range, std::string_view name, int field_pixels)
      : ticks_(ticks_of(range)),
        name_(name.substr(0, 64)),
        unit_(std::max(2.0, std::round(field_pixels / 400.0))) {}

  int width() const {
    int widest = text_width(name_, unit_);
    for (const Tick& tick : ticks_) {
      widest = std::max(widest, pixels(label_indent) + text_width(tick.label, unit_));
    }
    return pixels(margin) + widest + pixels(2);
  }
  int least_height() const { return pixels(80); }

  void draw(Image& image, int left, const std::vector<Colour>& palette) const {
    left += pixels(margin);
    draw_text(image, name_, left, pixels(6), unit_);
    const int top = pixels(name_.empty() ? margin : 16), bottom = image.height - pixels(margin);
    for (int y = top; y <= bottom; ++y) {
      const double level = static_cast<double>(bottom - y) / (bottom - top);
      image.fill(left, y, pixels(bar_width), 1, colour_at(palette, level));
    }
    for (const Tick& tick : ticks_) {
      const auto y = static_cast<int>(std::lround(std::lerp(bottom, top, tick.level)));
      image.fill(left + pixels(bar_width), y, pixels(2), pixels(0.5), ink);
      draw_text(image, tick.label, left + pixels(label_indent), y, unit_);
    }
  }

  static Colour colour_at(const std::vector<Colour>& palette, double level) {
    return palette[std::lround(level * static_cast<double>(palette.size() - 1))];
  }

 private:
  static constexpr double margin = 6, bar_width = 9, label_indent = 14;
  int pixels(double units) const { return static_cast<int>(units * unit_); }

  std::vector<Tick> ticks_;
  std::string_view name_;
  double unit_;
};

}  // namespace

Image draw_figure(const std::vector<double>& values, int columns, std::string_view name,
                  const Picture& picture) {
  const int rows = static_cast<int>(std::ssize(values) / columns), zoom = picture.zoom;
  const int width = columns * zoom, height = rows * zoom;
  const Range range = range_of(values, picture);
  const std::vector<Colour> palette = palette_of(picture.colours);
  const ColourBar bar(range, name, std::min(std::max(width, height), 3 * height));

  Image image = picture.colour_bar
                    ? Image(width + bar.width(), std::max(height, bar.least_height()), white)
                    : Image(width, height, white);
  if (picture.colour_bar) bar.draw(image, width, palette);
  const int top = (image.height - height) / 2;
  auto value = values.begin();
  for (int y = rows - 1; y >= 0; --y) {
    for (int x = 0; x < columns; ++x, ++value) {
      image.fill(x * zoom, top + y * zoom, zoom, zoom,
                 std::isnan(*value) ? grey : ColourBar::colour_at(palette, range.level(*value)));
    }
  }
  return image;
}

}  // namespace heddle::detail
