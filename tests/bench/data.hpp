#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace bench {

// Values in [0, 1) with no pattern that a wrong index could hide in.
std::vector<float> noise(std::size_t count, std::uint32_t seed);

using Words = std::vector<std::uint32_t>;
Words random_words(std::size_t count, std::uint32_t seed);

// Throws unless every value is within `tolerance` of the expected one. NaN never is.
void check_close(std::string_view what, std::span<const float> values,
                 std::span<const float> expected, double tolerance);
void check_close(std::string_view what, double value, double expected, double tolerance);
void check_equal(std::string_view what, const Words& values, const Words& expected);

}  // namespace bench
