// Host numbers on their way into a floating type.
#include <cmath>
#include <heddle/heddle.hpp>
#include <limits>

#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

constexpr const char* here = "host_numbers_test.cpp:";
constexpr double double_infinity = std::numeric_limits<double>::infinity();
/// As a float it is a tie between the halves 1024 and 1025.
constexpr double above_a_tie = 1024.5 + 1e-9;

template <class Action>
testing::AssertionResult overflows(const char* type, const Action& action) {
  return throws_with(action, "does not fit", type, "infinite", here);
}

template <class Action>
testing::AssertionResult vanishes(const char* type, const Action& action) {
  return throws_with(action, "does not fit", type, "would be 0", here);
}

TEST(HostNumbers, ThatOverflowThrowAtTheStatement) {
  Array<float> a(device(), std::vector{1.F, 2.F});
  Array<Vec<float, 2>> v(device(), 2);
  EXPECT_TRUE(throws_with([&] { a = a * 1e-50 * 1e50; }, "1e+50", "float", here));
  EXPECT_TRUE(overflows("float", [&] { a -= -1e39; }));
  EXPECT_TRUE(overflows("float", [&] { a = min(a, std::numeric_limits<double>::max()); }));
  EXPECT_TRUE(overflows("float", [&] { a = select(a > 0, 1e300, 0.0); }));
  EXPECT_TRUE(overflows("float", [&] { a = cast<float>(1e300); }));
  EXPECT_TRUE(overflows("float", [&] { sum(a * 1e39); }));
  EXPECT_TRUE(overflows("float", [&] { Scalar<float>(device(), 1e39); }));
  EXPECT_TRUE(overflows("float", [&] { v = v * Vec{1.0, 1e39}; }));
  EXPECT_TRUE(overflows("float", [&] { a.set_boundary(Boundary::fixed(1e39)); }));
  EXPECT_TRUE(overflows("float", [&] { v.set_boundary(Boundary::neumann(1, 1e39)); }));
  EXPECT_TRUE(overflows("float", [&] { Table<float>{1, 1e39}; }));
  EXPECT_TRUE(throws_with([&] { Table<std::uint8_t>{1, 300}; }, "300", "uint8_t", here));
  EXPECT_TRUE(overflows("float", [&] { for_each(2, [&](Index i) { a[i] = 1e39; }); }));
  EXPECT_TRUE(overflows("float", [&] { for_each(2, [&](Index i) { if_(a[i] < 1e39, [] {}); }); }));
  EXPECT_EQ(a.read(), (std::vector{1.F, 2.F}));
}

TEST(HostNumbers, ThatOverflowAHalfThrow) {
  Array<half> h(device(), 2);
  Array<Vec<half, 2>> v(device(), 2);
  EXPECT_TRUE(overflows("half", [&] { h = 65520; }));
  EXPECT_TRUE(overflows("half", [&] { h = select(h > 0, h, -1e5F); }));
  EXPECT_TRUE(overflows("half", [&] { h = cast<half>(1e5); }));
  EXPECT_TRUE(overflows("half", [&] { v = Vec{1.0, 1e5}; }));
  EXPECT_TRUE(overflows("half", [&] { Scalar<half>(device(), 1e5); }));
  EXPECT_TRUE(overflows("half", [&] { h.set_boundary(Boundary::fixed(1e5)); }));
  EXPECT_TRUE(overflows("half", [&] { v.set_boundary(Boundary::dirichlet(1e5)); }));
  EXPECT_TRUE(overflows("half", [&] { Table<half>{1e5}; }));
  EXPECT_TRUE(overflows("half", [&] { for_each(2, [&](Index i) { h[i] = 1e5; }); }));
  // Arithmetic is in float.
  h = 65519;
  h = h * 1e10 / 2e10;
  EXPECT_EQ(h.read()[0], 32752);
}

TEST(HostNumbers, ThatWouldBeBakedAsZeroThrow) {
  Array<float> a(device(), 2);
  Array<half> h(device(), 2);
  const Expr<float> epsilon = 1e-100;
  EXPECT_TRUE(vanishes("float", [&] { Program([&] { a = 1 / (a + 1e-100); }); }));
  EXPECT_TRUE(vanishes("float", [&] { Program([&] { a = 1 / (a + epsilon); }); }));
  EXPECT_TRUE(vanishes("float", [&] { Program([&] { a = select(a > 0, -1e-60, 1); }); }));
  EXPECT_TRUE(vanishes("half", [&] { Program([&] { h = 1e-9; }); }));
  EXPECT_TRUE(vanishes("float", [&] { a.set_boundary(Boundary::fixed(1e-60)); }));
  EXPECT_TRUE(vanishes("float", [&] { Table<float>{1e-60}; }));
}

TEST(HostNumbers, BeyondDoubleThrow) {
  if (std::numeric_limits<long double>::max_exponent10 < 600) GTEST_SKIP() << "no such numbers";
  Array<float> a(device(), 2);
  const long double huge = std::pow(10.0L, 400);
  EXPECT_TRUE(throws_with([&] { a = huge; }, "does not fit double"));
  EXPECT_TRUE(throws_with([&] { Program([&] { a = 1 / huge; }); }, "does not fit double"));
}

TEST(HostNumbers, MayFadeAsArgumentsAndMayBeInfiniteOrNan) {
  Array<float> a(device(), 1);
  const auto assigned = [&](double value) { return (a = value).read()[0]; };
  EXPECT_EQ(assigned(std::exp(-200.0)), 0);
  EXPECT_EQ(assigned(-double_infinity), -double_infinity);
  EXPECT_TRUE(std::isnan(assigned(std::nan(""))));
  EXPECT_EQ(assigned(3.4028235e38), std::numeric_limits<float>::max());
  EXPECT_EQ(Scalar<half>(device(), 1e-9).get(), 0);
  EXPECT_EQ(Scalar<half>(device(), double_infinity).get(), double_infinity);
  Program([&] { a = double_infinity; }).run();
  EXPECT_EQ(a.read()[0], double_infinity);
}

TEST(HostNumbers, RoundOnceToHalfOnTheHost) {
  EXPECT_EQ(half(above_a_tie), 1025);
  EXPECT_EQ(half(1024.5), 1024);
  EXPECT_EQ(half(1025.5 - 1e-9), 1025);
  EXPECT_EQ(half(-static_cast<long double>(above_a_tie)), -1025);
  EXPECT_EQ(half(65520 - 1e-9), 65504);
  EXPECT_EQ(half(0x1p-25 + 1e-20), 0x1p-24);
  EXPECT_EQ(half(1e-300).bits(), 0);
  EXPECT_EQ(half(1e300), double_infinity);
  EXPECT_EQ(half(3), 3);
}

TEST(HostNumbers, RoundOnceToHalfByEveryRoute) {
  EXPECT_EQ(Scalar<half>(device(), above_a_tie).get(), 1025);
  Array<half> h(device(), 7);
  const Array<half> walled(device(), 7, Boundary::fixed(above_a_tie));
  Array<Vec<half, 2>> v(device(), 7, Boundary::fixed(above_a_tie), Storage::interleaved);
  const Table<half> table{above_a_tie};
  Program([&] {
    h = select(h.index(0) == 0, above_a_tie, select(h.index(0) == 1, walled(-2), v(-3)[1]));
    v = Vec{0.0, above_a_tie};
    for_each(1, [&](Index i) {
      h[i + 3] = above_a_tie;
      h[i + 4] = table[i];
      h[i + 5] = cast<half>(above_a_tie) + 0;
      h[i + 6] = select(i == 0, above_a_tie, 0);
    });
  }).run();
  for (const half value : h.read()) EXPECT_EQ(value, 1025);
  EXPECT_EQ(v.read()[0][1], 1025);
  EXPECT_EQ(Scalar<float>(device(), above_a_tie).get(), 1024.5);
}

static_assert(std::same_as<decltype(Table{1.F, 2.F}), Table<float>>);

}  // namespace
}  // namespace heddle::test
