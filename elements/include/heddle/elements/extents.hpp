#pragma once

#include <array>
#include <cstdint>
#include <heddle/elements/type.hpp>

namespace heddle::detail {

inline constexpr int max_rank = 4;

/// One integer for each axis, written as `{nx, ny}` with any integer types.
template <int N>
struct PerAxis : std::array<std::int64_t, N> {
  template <Integer... Value>
    requires(sizeof...(Value) == N)
  PerAxis(Value... values) : std::array<std::int64_t, N>{static_cast<std::int64_t>(values)...} {}

  template <Integer Value>
  PerAxis(const std::array<Value, std::size_t{N}>& values) : std::array<std::int64_t, N>{} {
    for (std::size_t axis = 0; axis < N; ++axis) {
      (*this)[axis] = static_cast<std::int64_t>(values[axis]);
    }
  }
};

}  // namespace heddle::detail
