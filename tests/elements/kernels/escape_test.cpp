// printf and raw OpenCL text.
#include <gmock/gmock.h>

#include <cstdio>
#include <heddle/heddle.hpp>

#include "support/errors.hpp"
#include "support/schedules.hpp"
#include "support/text.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

std::string printed_by(const Program& program, const Device& device) {
  ::testing::internal::CaptureStdout();
  program.run();
  device.wait();
  std::fflush(stdout);
  return ::testing::internal::GetCapturedStdout();
}

class Escapes : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(Escapes);

TEST_P(Escapes, ActOnceForEachItemThatReachesThem) {
  constexpr int n = 19;
  Array<int> a(device(), counting(n)), b(device(), n);
  const auto body = [&](Index i) {
    const auto before = a[i];
    if_(i % 9 == 0, [&] {
      heddle::printf("<%d %.1f>\n", i, cast<float>(before) + 0.5);
      raw("{cells}[{i}] += 100;", {{"cells", a}, {"i", i}});
    });
    b[i] = a[i] + 2 * raw<int>("{x} + mul24({x}, 2)", {{"x", before - 1}});
  };
  const std::string text = printed_by(Program([&] { for_each(n, body); }, options()), device());
  EXPECT_EQ(occurrences(text, "<"), 3) << text;
  for (const char* line : {"<0 0.5>", "<9 9.5>", "<18 18.5>"}) {
    EXPECT_EQ(occurrences(text, line), 1) << text;
  }
  EXPECT_EQ(b.read(), tabulate(n, [](int i) { return (i % 9 == 0 ? 100 : 0) + 7 * i - 6; }));
}

TEST(Printf, KeepsTextAsTextAndSuitsEachInteger) {
  SKIP_ON_LLVMPIPE("prints %% as it is");
  const Array<std::int8_t> small(device(), std::vector<std::int8_t>{-3});
  const Array<std::uint64_t> large(device(), std::vector{~std::uint64_t{0}});
  const Program program([&] {
    for_each(1, [&](Index i) {
      heddle::printf("\"); */ \\n ?\?/ 100%% {x}\t%d %u %d\n", small[i], large[i], small[i] < 0);
    });
  });
  EXPECT_THAT(printed_by(program, device()),
              ::testing::HasSubstr("\"); */ \\n ?\?/ 100% {x}\t-3 18446744073709551615 1\n"));
}

TEST(Printf, KeepsAllTheDigitsOfADouble) {
  SKIP_WITHOUT_DOUBLE();
  const Array<double> x(device(), std::vector{123456789.0, 1e300});
  const Program program(
      [&] { for_each(1, [&](Index) { heddle::printf("%.1f %g\n", x[0], x[1]); }); });
  EXPECT_THAT(printed_by(program, device()), ::testing::HasSubstr("123456789.0 1e+300\n"));
}

TEST(Raw, MayDeclareAnyName) {
  Array<int> a(device(), 6);
  const Scalar<int> rows(device(), 2);
  for_each(1, [&](Index) {
    for_(0, rows, [&](Index row) {
      raw("int item = 1, t0 = 2, t1 = 3, t2 = 4;"
          "for (int j = 0; j < 3; ++j) {a}[3 * {row} + j] = item + t0 + t1 + t2 + {x} + {x};",
          {{"a", a}, {"row", row}, {"x", cast<int>(row) * 50}});
    });
  });
  EXPECT_EQ(a.read(), (std::vector{10, 10, 10, 110, 110, 110}));
}

TEST(Printf, RejectsAFormatThatDoesNotSuitItsValues) {
  const auto printing = [](const char* format) {
    return [format] { for_each(1, [&](Index i) { heddle::printf(format, i); }); };
  };
  EXPECT_TRUE(throws_with(printing("%f"), "%f", "int64_t"));
  EXPECT_TRUE(throws_with(printing("%s"), "%s"));
  EXPECT_TRUE(throws_with(printing("%d %d"), "conversions"));
  EXPECT_TRUE(throws_with(printing("none"), "conversions"));
}

TEST(Raw, ThatTheDriverRejectsGivesTheLogAndNumberedSource) {
  Array<int> a(device(), 2);
  const auto broken = [&] { for_each(2, [&](Index i) { a[i] = raw<int>("no_such_name"); }); };
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      broken();
      ADD_FAILURE() << "nothing was thrown";
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("(undeclared|undefined)"));
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("\n *[0-9]+[^\n]*(__kernel|__global__)"));
    }
  }
  a += 1;
  EXPECT_EQ(a.read(), (std::vector{1, 1}));
}

TEST(Raw, RejectsOperandsThatItCannotUse) {
  Field<int, 2> u(device(), {4, 4});
  const auto kernel = [](const std::function<void(Index)>& body) {
    return [body] { for_each(1, body); };
  };
  EXPECT_TRUE(throws_with(kernel([](Index i) { raw("{x};", {{"y", i}}); }), "{y}"));
  EXPECT_TRUE(throws_with(kernel([](Index i) { raw("{x};", {{"x", i}, {"x", i}}); }), "{x}"));
  EXPECT_TRUE(throws_with(kernel([&](Index) { raw("{u}[0] = 1;", {{"u", u}}); }), "4 x 4"));
}

}  // namespace
}  // namespace heddle::test
