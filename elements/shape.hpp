#pragma once

#include <array>
#include <heddle/elements/extents.hpp>
#include <span>
#include <string>

namespace heddle::detail {

using Coordinates = std::array<std::int64_t, max_rank>;

/// Far beyond any stencil, and small enough that sums of offsets cannot overflow.
inline constexpr std::int64_t max_offset = std::int64_t{1} << 40;

/// Rank 0 is a single value. Axes beyond the rank have extent 1.
struct Shape {
  int rank = 0;
  Coordinates extents{1, 1, 1, 1};

  std::int64_t operator[](int axis) const { return extents[axis]; }
  std::int64_t cells() const { return extents[0] * extents[1] * extents[2] * extents[3]; }
  std::span<const std::int64_t> used() const { return std::span(extents).first(rank); }
  bool operator==(const Shape&) const = default;
};

/// Such as "512 x 384".
std::string describe(const Shape& shape);
/// Such as "(1, 0)".
std::string describe(std::span<const std::int64_t> coordinates);

// For a positive divisor, and a dividend of either sign.
constexpr std::int64_t floor_div(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0); }
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b > 0); }
constexpr std::int64_t floor_mod(std::int64_t a, std::int64_t b) { return a - floor_div(a, b) * b; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

}  // namespace heddle::detail
