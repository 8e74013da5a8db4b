#include "data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

namespace bench {
namespace {

bool is_close(double value, double expected, double tolerance) {
  return std::abs(value - expected) <= tolerance;
}

}  // namespace

std::vector<float> noise(std::size_t count, std::uint32_t seed) {
  // The top bits of a 64-bit linear congruence: quick enough for a gigabyte.
  std::vector<float> values(count);
  std::uint64_t state = seed;
  for (float& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<float>(static_cast<std::uint32_t>(state >> 40)) * 0x1p-24F;
  }
  return values;
}

void check_close(std::string_view what, std::span<const float> values,
                 std::span<const float> expected, double tolerance) {
  if (values.size() != expected.size())
    throw std::runtime_error(
        fmt::format("{} has {} values, not {}", what, values.size(), expected.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_close(values[i], expected[i], tolerance))
      check_close(fmt::format("element {} of {}", i, what), values[i], expected[i], tolerance);
  }
}

void check_close(std::string_view what, double value, double expected, double tolerance) {
  if (!is_close(value, expected, tolerance))
    throw std::runtime_error(
        fmt::format("{} is {:.9g}, not within {:g} of {:.9g}", what, value, tolerance, expected));
}

Words random_words(std::size_t count, std::uint32_t seed) {
  std::mt19937 engine(seed);
  Words words(count);
  std::ranges::generate(words, engine);
  return words;
}

void check_equal(std::string_view what, const Words& values, const Words& expected) {
  const auto [value, wanted] = std::ranges::mismatch(values, expected);
  if (value != values.end() || wanted != expected.end())
    throw std::runtime_error(fmt::format("{}: element {} is wrong", what, value - values.begin()));
}

}  // namespace bench
