// Floating results depend only on what the user wrote and asked for.
#include <cmath>
#include <heddle/heddle.hpp>

#include "support/checks.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

TEST(Repeatability, RunsSplitAnywhereGiveTheSameBits) {
  Field<float, 2> u(device(), {45, 11}, Boundary::periodic());
  const Program step([&] {
    u += 0.1 * (u(1, 0) + u(0, -1) - 2 * u) + 0.01 * sin(u);
    u -= sum(u) / 1000;
  });
  const auto after = [&](std::initializer_list<int> runs) {
    u.write(tabulate<float>(u.size(), [](int i) { return std::sin(i); }));
    for (const int steps : runs) step.run(steps);
    return u.read();
  };
  const std::vector<float> whole = after({7});
  EXPECT_EQ(after({7}), whole);
  EXPECT_EQ(after({3, 4}), whole);
  EXPECT_EQ(after({1, 0, 5, 1}), whole);
}

TEST(Repeatability, FmaIsPlacedOnlyWhereAllowed) {
  constexpr float x = 1 + 0x1p-12F;  // the last bit of its square is lost in a float
  const Array<float> a(device(), std::vector{x}), c(device(), std::vector{-1 - 0x1p-11F});
  Checks::run([&](Checks& check) { check(a * a + c, {0}); }, {.fma = false});
  Checks::run([&](Checks& check) { check(fma(a, a, c), {0x1p-24F}); }, {.fma = false});
}

TEST(Repeatability, NothingIsReassociatedOrSimplifiedAway) {
  SKIP_ON_LLVMPIPE("simplifies x + 0 and x * 0");
  const Array<float> a(device(), std::vector{1.0F, -0.0F, INFINITY});
  Checks::run([&](Checks& check) {
    check(a + 1e8 - 1e8, {0, 0, INFINITY});
    check(a - a, {0, 0, NAN});
    check(a + 0, {1, 0, INFINITY});
    check(0 - a, {-1, 0, -INFINITY});
    check(a * 0, {0, -0.0F, NAN});
  });
}

TEST(Options, ThatAreImpossibleThrow) {
  Array<int> a(device(), 4);
  const auto with = [&](const Options& options) {
    return [&a, options] { Program([&] { a = 1; }, options).run(); };
  };
  for (const int width : {-1, 3, 32}) {
    EXPECT_TRUE(throws_with(with({.vector_width = width}), "width", std::to_string(width)));
  }
  EXPECT_EQ(a.read(), std::vector<int>(4));
}

}  // namespace
}  // namespace heddle::test
