#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/algorithms/architectures.hpp"

namespace heddle::test {
namespace {

using Words = std::vector<std::uint32_t>;

// From tests/kat_vectors of Random123, by D. E. Shaw Research: a counter and a key on each line.
const Words published_inputs{0x00000000, 0x00000000, 0x00000000, 0x00000000, 0x00000000,
                             0x00000000, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff,
                             0xffffffff, 0xffffffff, 0x243f6a88, 0x85a308d3, 0x13198a2e,
                             0x03707344, 0xa4093822, 0x299f31d0};
const Words published_outputs{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8,
                              0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd,
                              0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};

TEST(Random, PhiloxGivesThePublishedAnswers) {
  Array<std::uint32_t> in(device(), published_inputs), out(device(), 12);
  for_each(3, [&](Index i) {
    const auto input = [&](int j) { return in[6 * i + j]; };
    const auto words = philox({input(0), input(1), input(2), input(3)}, {input(4), input(5)});
    for (int j = 0; j < 4; ++j) out[4 * i + j] = words[j];
  });
  EXPECT_EQ(out.read(), published_outputs);
}

TEST(Random, BitsAndUniformComeFromTheFirstWords) {
  constexpr std::uint64_t seed = 0x299f31d0a4093822, index = 0x85a308d3243f6a88,
                          stream = 0x0370734413198a2e, bits = 0x94fdccebd16cfe09;
  EXPECT_EQ(Scalar<std::uint32_t>(device(), random_bits(-1, -1, -1)).get(), 0x408f276dU);
  EXPECT_EQ(Scalar<std::uint64_t>(device(), random_bits<std::uint64_t>(seed, index, stream)).get(),
            bits);
  EXPECT_EQ(Scalar<float>(device(), random_uniform(0, 0)).get(), 0x6627e8 * 0x1p-24F);
  SKIP_WITHOUT_DOUBLE();
  EXPECT_EQ(Scalar<double>(device(), random_uniform<double>(seed, index, stream)).get(),
            static_cast<double>(bits >> 11) * 0x1p-53);
}

template <class T>
std::vector<T> normals(int n, const Options& options) {
  Array<T> a(device(), n);
  Program([&] { a = random_normal<T>(5, a.index(0)); }, options).run();
  return a.read();
}

/// Against the host's own log, sqrt and sin, from the same Philox words.
template <class T>
void expect_box_muller(int n) {
  constexpr int width = 8 * sizeof(T), digits = std::numeric_limits<T>::digits;
  Field<std::uint32_t, 2> blocks(device(), {4, n});
  for_each(n, [&](Index i) {
    const auto words = philox({cast<std::uint32_t>(i), 0, 0, 0}, {5, 0});
    for (int j = 0; j < 4; ++j) blocks.at(j, i) = words[j];
  });
  const Words words = blocks.read();
  const std::vector<T> values = normals<T>(n, {});
  for (int i = 0; i < n; ++i) {
    using Bits = std::conditional_t<width == 32, std::uint32_t, std::uint64_t>;
    const auto bits = [&](int j) { return Bits(std::uint64_t{words[j + 1]} << 32 | words[j]); };
    const long double u = std::ldexp(static_cast<T>(bits(4 * i) | 1), -width);
    const auto odd = std::make_signed_t<Bits>(bits(4 * i + 2)) >> (width - digits - 1) | 1;
    const long double angle = std::ldexp(odd * std::numbers::pi_v<long double>, -digits - 1);
    const long double exact = std::sqrt(-2 * std::log(u)) * std::sin(angle);
    ASSERT_LE(std::abs(values[i] - exact), 4 * std::numeric_limits<T>::epsilon() * std::abs(exact));
  }
  EXPECT_EQ(normals<T>(n, {.vector_width = 2, .fma = false}), values);
}

TEST(Random, NormalIsBoxMullerUnderAnyOptions) {
  expect_box_muller<float>(sizes().back());
  SKIP_WITHOUT_DOUBLE();
  expect_box_muller<double>(sizes().back());
}

TEST(Random, NormalPassesTheKolmogorovSmirnovTest) {
  const int n = sizes().back();
  std::vector<float> values = normals<float>(n, {});
  std::ranges::sort(values);
  double distance = 0;
  for (int i = 0; i < n; ++i) {
    const double below = std::erfc(-values[i] / std::numbers::sqrt2) / 2;
    distance = std::max(distance, std::abs(below - (i + 0.5) / n) + 0.5 / n);
  }
  EXPECT_LT(distance * std::sqrt(n), 1.63);  // the 1% level
}

template <class T>
std::uint64_t fingerprint(const std::vector<T>& values) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::uint64_t hash = 0;
  for (const T value : values) hash = hash * 1'000'003 + std::bit_cast<Bits>(value);
  return hash;
}

// Recorded on PoCL. Every other device, and every later version, must give the same.
TEST(Random, NormalHasTheSameBitsEverywhere) {
  EXPECT_EQ(fingerprint(normals<float>(4001, {})), 809436677890747837U);
  SKIP_WITHOUT_DOUBLE();
  EXPECT_EQ(fingerprint(normals<double>(4001, {})), 15497484495508433486U);
}

}  // namespace
}  // namespace heddle::test
