// Host vectors to compare a field's values with.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace heddle::test {

inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// `{value(0), ..., value(count - 1)}`.
template <class T = int, class Value>
std::vector<T> tabulate(std::int64_t count, const Value& value) {
  std::vector<T> values;
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>(value(i)));
  return values;
}

/// `{first, first + 1, ...}`.
template <class T = int>
std::vector<T> counting(std::int64_t count, int first = 0) {
  return tabulate<T>(count, [first](int i) { return first + i; });
}

}  // namespace heddle::test
