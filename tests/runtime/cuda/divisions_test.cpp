// Divisions and roots that share a branch, beside the same in double, which rounds to the same.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/cuda.hpp"

namespace heddle::test {
namespace {

using Bits = Expr<std::uint32_t>;

Bits scrambled(Bits bits) {
  for (const std::uint32_t odd : {0x9e3779b1U, 0x85ebca77U, 0xc2b2ae3dU})
    bits = (bits ^ (bits >> 15U)) * odd;
  return bits ^ (bits >> 16U);
}

/// Any float at all, and often one with nearly no or nearly all bits in its mantissa, or a zero.
Expr<float> drawn(const Bits& seed) {
  const Bits bits = scrambled(seed), kind = scrambled(bits) % 16U;
  return bit_cast<float>(
      select(kind < 2U, bits & 0xff800003U,
             select(kind < 4U, bits | 0x007ffffcU, select(kind == 4U, bits & 0x80000000U, bits))));
}

Expr<bool> differs(const Expr<float>& value, const Expr<double>& exact) {
  return select(isnan(exact), !isnan(value),
                bit_cast<std::uint32_t>(value) != bit_cast<std::uint32_t>(cast<float>(exact)));
}

TEST(BatchedDivisions, RoundCorrectlyForEveryKindOfOperand) {
  SKIP_UNLESS_ON_CUDA();
  Array<float> a(device(), 1 << 24), b(device(), 1 << 24);
  Array<int> wrong(device(), 1 << 24);
  const Program draw([&] {
    const Bits cell = cast<std::uint32_t>(a.index(0) + step_index() * a.size());
    a = drawn(cell);
    b = drawn(~scrambled(cell));
  });
  const Program compare(
      [&] {
        const Expr<double> x = cast<double>(a), y = cast<double>(b);
        wrong += cast<int>(differs(a / b, x / y) || differs(sqrt(abs(a)), sqrt(abs(x))));
      },
      {.vector_width = 1});
  EXPECT_THAT(compare.source(), ::testing::HasSubstr("heddle_estimate_quotient"));
  for (int round = 0; round < 256; ++round) {
    draw.run();
    compare.run();
  }
  EXPECT_EQ(max(wrong).get(), 0);
}

TEST(BatchedDivisions, AreValidCuda) {
  SKIP_WITHOUT_NVRTC();
  Array<float> a(Device::offline(DeviceKind::gpu, Dialect::cuda), 4096);
  const std::string text = Program([&] { a = 3 / a + sqrt(a); }).source();
  EXPECT_THAT(text, ::testing::HasSubstr("heddle_estimate_root"));
  EXPECT_THAT(compiled_by_nvrtc(text), ::testing::HasSubstr("program_1"));
}

}  // namespace
}  // namespace heddle::test
