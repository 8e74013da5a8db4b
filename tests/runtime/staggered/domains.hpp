#pragma once

#include <cmath>
#include <heddle/algebra/staggered.hpp>
#include <heddle/heddle.hpp>
#include <numbers>

namespace heddle::test {

/// From 0 to 1. The cells grow smoothly, by default to twice their size, and shrink again.
inline std::vector<double> wavy_faces(int cells, double sway = 0.05) {
  std::vector<double> faces(cells + 1);
  for (int i = 0; i <= cells; ++i) {
    const double even = static_cast<double>(i) / cells;
    faces[i] = even + sway * (std::sin(2 * std::numbers::pi * even + 1) - std::sin(1));
  }
  faces.back() = 1;
  return faces;
}

inline Axis unit_axis(int cells, bool is_stretched) {
  return is_stretched ? Axis::stretched(wavy_faces(cells)) : Axis(cells, 0, 1);
}

template <class T>
double largest_of(const std::vector<T>& values) {
  double largest = 0;
  for (const double value : values)
    largest = std::abs(value) > largest || std::isnan(value) ? std::abs(value) : largest;
  return largest;
}

}  // namespace heddle::test
