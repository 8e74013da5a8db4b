// Transforms on the host, as their definitions give them.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <heddle/heddle.hpp>
#include <numbers>
#include <random>

#include "support/device.hpp"
#include "support/warnings.hpp"

namespace heddle::test {

using Wave = std::complex<double>;
using Waves = std::vector<Wave>;
using Extents = std::span<const std::int64_t>;

/// Multiplies each line along each axis by the matrix `entry(k, j, n)`.
inline Waves along_each_axis(Waves cells, Extents shape, const auto& entry) {
  std::int64_t stride = 1;
  for (const std::int64_t n : shape) {
    Waves next(cells.size());
    for (std::int64_t at = 0; at < std::ssize(cells); ++at) {
      const std::int64_t k = at / stride % n;
      for (std::int64_t j = 0; j < n; ++j)
        next[at] += entry(k, j, n) * cells[at + (j - k) * stride];
    }
    cells = std::move(next);
    stride *= n;
  }
  return cells;
}

inline Wave root_of_one(std::int64_t power, std::int64_t n) {
  return std::polar(1.0, 2 * std::numbers::pi * double(power % n) / double(n));
}

inline Waves direct_fft(const Waves& cells, Extents shape) {
  return along_each_axis(cells, shape,
                         [](auto k, auto j, auto n) { return root_of_one(-j * k, n); });
}

inline Waves direct_inverse_fft(const Waves& cells, Extents shape) {
  return along_each_axis(cells, shape,
                         [](auto k, auto j, auto n) { return root_of_one(j * k, n) / double(n); });
}

template <class T, int N>
Waves waves_of(const Field<T, N>& field) {
  Waves waves;
  for (const T& cell : field.read()) {
    if constexpr (requires { cell.im; }) {
      waves.emplace_back(cell.re, cell.im);
    } else {
      waves.emplace_back(cell);
    }
  }
  return waves;
}

/// Returns the values.
template <class T, int N>
Waves fill_at_random(Field<T, N>& field, unsigned seed = 1) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<T> cells(field.size());
  for (T& cell : cells) {
    if constexpr (requires { cell.im; }) {
      cell = {uniform(engine), uniform(engine)};
    } else {
      cell = uniform(engine);
    }
  }
  field.write(cells);
  return waves_of(field);
}

/// Of the largest error, over the largest magnitude.
template <class T>
constexpr double rounding_of_transform = std::same_as<T, double> ? 1e-13 : 3e-6;

template <class T = float>
testing::AssertionResult are_close(const Waves& found, const Waves& expected,
                                   double tolerance = rounding_of_transform<T>) {
  if (found.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  double largest = 0;
  for (const Wave& each : expected) largest = std::max(largest, std::abs(each));
  for (std::size_t at = 0; at < found.size(); ++at) {
    if (std::abs(found[at] - expected[at]) <= tolerance * largest) continue;
    return testing::AssertionFailure() << "cell " << at << " is " << found[at] << ", not "
                                       << expected[at] << ": off by " << found[at] - expected[at];
  }
  return testing::AssertionSuccess();
}

/// Skips where Heddle has no library for the device, and fails if a plan is wrong or slow.
struct WithTransforms : testing::Test {
  void SetUp() override {
#ifndef HEDDLE_HAS_VKFFT
    if (device().info().dialect == Dialect::opencl) GTEST_SKIP() << "built without VkFFT";
#endif
    if (device().info().kind == DeviceKind::fpga) GTEST_SKIP() << "an FPGA has no transforms";
  }
  void TearDown() override {
    for (const std::string& text : warnings.all)
      EXPECT_EQ(text.find("a transform of"), std::string::npos) << text;
  }

  Warnings warnings;
};

}  // namespace heddle::test
