#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace heddle::detail {

using Colour = std::array<std::uint8_t, 3>;  // sRGB

/// Pixels, with the top row first.
struct Image {
  Image(int columns, int rows, Colour background)
      : width(columns), height(rows), pixels(std::size_t(columns) * rows, background) {}

  Colour& at(int x, int y) { return pixels[std::size_t(y) * width + x]; }
  void fill(int left, int top, int columns, int rows, Colour colour) {
    for (int y = top; y < top + rows; ++y) {
      for (int x = left; x < left + columns; ++x) at(x, y) = colour;
    }
  }

  int width, height;
  std::vector<Colour> pixels;
};

}  // namespace heddle::detail
