// The type of each expression, and arithmetic in that type.
#include <heddle/heddle.hpp>
#include <limits>

#include "support/errors.hpp"
#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using std::int16_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t,
    std::uint8_t;

constexpr float nan = std::numeric_limits<float>::quiet_NaN();
constexpr int lowest = std::numeric_limits<int>::min(), highest = std::numeric_limits<int>::max();

template <class T>
const Array<T>& some();
template <class T, class X>
constexpr bool gives = std::same_as<X, Expr<T>>;

static_assert(gives<float, decltype(0.5 * some<float>())>);
static_assert(gives<uint8_t, decltype(some<uint8_t>() + 1)>);
static_assert(gives<float, decltype(some<half>() + 1)>);
static_assert(gives<int, decltype(some<int8_t>() * some<int>())>);
static_assert(gives<uint64_t, decltype(some<uint64_t>() - some<uint16_t>())>);
static_assert(gives<bool, decltype(some<double>() < 1)>);
static_assert(gives<float, decltype(select(some<bool>(), 1, 0.5) * some<float>())>);
static_assert(std::same_as<decltype(sum(some<bool>())), Scalar<int64_t>>);
static_assert(std::same_as<decltype(sum(some<uint16_t>())), Scalar<uint64_t>>);
static_assert(std::same_as<decltype(sum(some<int>())), Scalar<int>>);
static_assert(std::same_as<decltype(max(some<int8_t>())), Scalar<int8_t>>);
static_assert(std::derived_from<Error, std::runtime_error>);

TEST(HostNumbers, ThatDoNotFitThrow) {
  Array<uint8_t> bytes(device(), 3);
  Array<uint32_t> words(device(), 3);
  Array<int> ints(device(), 3);
  EXPECT_TRUE(throws_with([&] { bytes + 256; }, "256", "uint8_t"));
  EXPECT_TRUE(throws_with([&] { words = -1; }, "-1", "uint32_t"));
  EXPECT_TRUE(throws_with([&] { return ints < (int64_t{1} << 31); }, "2147483648"));
  EXPECT_TRUE(throws_with([&] { bytes = select(ints > 0, 1, 300); }, "300"));
  EXPECT_TRUE(throws_with([&] { Scalar<int8_t>(device(), 128); }, "128"));
}

TEST(HostNumbers, AreBakedIntoAProgram) {
  Array<int> a(device(), 1);
  int increment = 1;
  const Program program([&] { a += increment; });
  increment = 100;
  program.run(2);
  EXPECT_EQ(a.read()[0], 2);
}

TEST(HostNumbers, KeepTheirBitsAndBrackets) {
  using Float = Expr<float>;
  constexpr float tiny = std::numeric_limits<float>::min();
  const Array<int> two(device(), std::vector{2});
  Checks::run([&](Checks& check) {
    check(12 / (two * 3), {2});
    check(Expr<int>(12) / (Expr<int>(2) * 3), {2});
    check(5 - (two - -3), {0});
    check(-(-Float(2)), {2});
    check(Expr<uint32_t>(1) - 2U, {4294967295U});
    check(two + lowest, {lowest + 2});
    check(Expr<int64_t>(std::numeric_limits<int64_t>::min()) + two, {-9223372036854775806});
    check(Expr<uint64_t>(~uint64_t{0}), {~uint64_t{0}});
    for (const float x : {1.0F / 3, 1e-30F, 16777215.0F, 1e30F, tiny, -0.0F, -infinity, nan}) {
      check(Float(x), {x});
    }
    check(cast<half>(Float(1e6)), {infinity});
    check(Float(half(-infinity)), {-infinity});
    check(Float(half(infinity)), {infinity});
    check(Float(infinity), {infinity});
  });
}

TEST(HostNumbers, KeepTheSignAndPayloadOfNaN) {
  constexpr uint32_t bits = 0xffc12345;
  Array<float> baked(device(), 1), passed(device(), 1);
  Program([&] { baked = std::bit_cast<float>(bits); }).run();
  passed = std::bit_cast<float>(bits);
  EXPECT_EQ(std::bit_cast<uint32_t>(baked.read()[0]), bits);
  EXPECT_EQ(std::bit_cast<uint32_t>(passed.read()[0]), bits);
}

TEST(HostNumbers, AreDoubleBesideADouble) {
  SKIP_WITHOUT_DOUBLE();
  const Array<int> k(device(), std::vector{3});
  Checks::run([&](Checks& check) {
    check(cast<double>(k) / 2, {1.5});
    check(Expr<double>(10000.0) / 30000.0, {1.0 / 3});
    check(cast<double>(k) * 0.1, {3 * 0.1});
    check(select(k > 2, 0.1, 0.2), {0.1});
    check(Expr<double>(5e-324), {5e-324});
  });
}

TEST(HostNumbers, OfEveryWidthAreArguments) {
  const auto round_trip = []<class T>(T value) {
    Array<T> a(device(), 2);
    a = value;
    EXPECT_EQ(a.read(), std::vector<T>(2, value));
    EXPECT_EQ(Scalar<T>(device(), value).get(), value);
  };
  round_trip(true);
  round_trip(int8_t{-128});
  round_trip(uint16_t{65535});
  round_trip(~uint64_t{0});
  round_trip(half(0.1F));
}

/// Inputs repeat to a length that has both whole vectors and a tail at every width.
class Arithmetic : public EverySchedule {
 protected:
  static constexpr int n = 19;
  template <class T>
  static std::vector<T> cycle(const std::vector<T>& values) {
    return tabulate<T>(n, [&](int i) { return values[i % values.size()]; });
  }
  template <class T>
  static Array<T> input(const std::vector<T>& values) {
    return {device(), cycle(values)};
  }
};
INSTANTIATE_FOR_EVERY_SCHEDULE(Arithmetic);

TEST_P(Arithmetic, OnIntegersWrapsInTheirOwnWidth) {
  const auto bytes = input<uint8_t>({200, 100, 0});
  const auto chars = input<int8_t>({-128, 127, -7});
  const auto shorts = input<uint16_t>({65535, 256, 3});
  const auto ints = input<int>({highest, lowest, -7});
  const auto divisors = input<int>({0, -1, 2});
  run([&](Checks& check) {
    check((bytes + bytes) / 2, cycle<uint8_t>({72, 100, 0}));
    check(bytes - 1 > 250, cycle<bool>({false, false, true}));
    check(~bytes >> 4, cycle<uint8_t>({3, 9, 15}));
    check(-chars < 0, cycle<bool>({true, true, false}));
    check(chars * 2 / 4, cycle<int8_t>({0, 0, -3}));
    check(shorts * shorts, cycle<uint16_t>({1, 0, 9}));
    check(shorts + bytes, cycle<uint16_t>({199, 356, 3}));
    check(ints + 1 > ints, cycle<bool>({false, true, true}));
    check(ints * 2 / 2, cycle<int>({-1, 0, -7}));
    check(ints % 4, cycle<int>({3, 0, -3}));
    check(select(divisors == 0, 0, ints / divisors), cycle<int>({0, lowest, -3}));
    check(select(divisors == 0, 0, ints % divisors), cycle<int>({0, 0, -1}));
    check(cast<int64_t>(ints) - chars, cycle<int64_t>({highest + 128LL, lowest - 127LL, 0}));
    check(cast<int>(bytes.index(0)) % 16, tabulate(n, [](int i) { return i % 16; }));
  });
}

TEST_P(Arithmetic, OnConditionsAndFloatsMeansTheSameInEveryLane) {
  const auto a = input<float>({1, 3.75, nan, -infinity});
  const auto wide = input<int64_t>({5, 5, -5, 5});
  const auto flags = input<bool>({true, false, true, false});
  const auto halves = input<half>({0.5F, 2048.0F, -1.0F, 65504.0F});
  run([&](Checks& check) {
    check(cast<int>(a > 2), cycle<int>({0, 1, 0, 0}));
    check(cast<float>(!(a <= 2)), cycle<float>({0, 1, 1, 0}));
    check(a > 0 && wide > 0, cycle<bool>({true, true, false, false}));
    check((a > 2) == flags, cycle<bool>({false, false, false, true}));
    check(flags + (wide > 0), cycle<int>({2, 1, 1, 1}));
    check(select(flags || a > 2, wide, 0), cycle<int64_t>({5, 5, -5, 0}));
    check(select(wide > 0, 1, 2) * a, cycle<float>({1, 3.75, nan, -infinity}));
    check(a.index(0), counting<int64_t>(n));
    check(a * 0.1, cycle<float>({0.1F, 3.75F * 0.1F, nan, -infinity}));
    if (!on_llvmpipe()) check(0 * a, cycle<float>({0, 0, nan, nan}));  // there it is always 0
    check(min(a, 2), cycle<float>({1, 2, nan, -infinity}));
    check(cast<int>(a), cycle<int>({1, 3, 0, lowest}));
    check(halves + 1, cycle<float>({1.5, 2049, 0, 65505}));
    Array<half> stored(device(), n);
    stored = halves * 2 + 1;
    check(stored, cycle<float>({2, 4096, -1, infinity}));
  });
}

TEST(Masks, OfFloatAndDoubleCombine) {
  SKIP_WITHOUT_DOUBLE();
  const Array<float> a(device(), counting<float>(19));
  const Array<double> b(device(), counting<double>(19));
  const auto expected = tabulate<double>(19, [](int i) { return i > 2 && i < 17 ? i : -1; });
  Checks::run([&](Checks& check) { check(select(a > 2 && b < 17, b, -1), expected); },
              {.vector_width = 16});
}

}  // namespace
}  // namespace heddle::test
