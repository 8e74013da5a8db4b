// Many expressions checked through one Program, because every distinct kernel takes time to build.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <heddle/heddle.hpp>
#include <memory>
#include <source_location>
#include <vector>

#include "support/device.hpp"

namespace heddle::test {

/// Equality under which NaN matches NaN, and zeros of different signs differ.
template <class T>
bool identical(T a, T b) {
  if constexpr (std::floating_point<T>) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  } else {
    return a == b;
  }
}

class Checks {
 public:
  /// Records `body(checks)` as one Program, runs it once, and makes the checks that it asked for.
  static void run(const std::function<void(Checks&)>& body, const Options& options = {},
                  const Device& where = device()) {
    Checks checks(where);
    Program([&] { body(checks); }, options).run();
    for (const auto& check : checks.pending_) check();
  }

  /// `value` has one axis, or none, and must give these cells.
  template <class X, class T = typename X::SymbolValue>
  void operator()(const X& value, const std::type_identity_t<std::vector<T>>& expected,
                  std::source_location line = std::source_location::current()) {
    output<T>(expected, line) = value;
  }

  /// An array that must hold `expected` after the run. It starts at zero.
  template <class T>
  Array<T>& output(const std::vector<T>& expected,
                   std::source_location line = std::source_location::current()) {
    const auto result = std::make_shared<Array<T>>(device_, expected.size());
    pending_.emplace_back([=] {
      const std::vector<T> actual = result->read();
      if (!std::ranges::equal(actual, expected, identical<T>)) {
        ADD_FAILURE_AT(line.file_name(), static_cast<int>(line.line()))
            << "  actual: " << ::testing::PrintToString(actual)
            << "\nexpected: " << ::testing::PrintToString(expected);
      }
    });
    return *result;
  }

 private:
  explicit Checks(const Device& device) : device_(device) {}

  Device device_;
  std::vector<std::function<void()>> pending_;
};

}  // namespace heddle::test
