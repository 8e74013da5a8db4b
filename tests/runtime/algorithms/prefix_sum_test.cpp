#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/algorithms/architectures.hpp"
#include "support/failures.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

ON_EACH_ARCHITECTURE(PrefixSum);

TEST_P(PrefixSum, InclusiveMatchesTheHost) {
  for (const int n : sizes()) {
    std::vector<int> values = scattered(n, -1000, 1000);
    Array<int> a(device, values), sums(device, n);
    inclusive_sum(sums, a);
    std::inclusive_scan(values.begin(), values.end(), values.begin());
    EXPECT_EQ(sums.read(), values) << n;
  }
}

TEST_P(PrefixSum, ExclusiveInPlaceOnAView) {
  for (const int n : sizes()) {
    std::vector<int> values = scattered(n + 5, -1000, 1000);
    Array<int> a(device, values);
    exclusive_sum(a.view(3, n + 3), a.view(3, n + 3));
    std::exclusive_scan(values.begin() + 3, values.end() - 2, values.begin() + 3, 0);
    EXPECT_EQ(a.read(), values) << n;
  }
}

TEST_P(PrefixSum, FloatsStayAccurateAndKeepInfinity) {
  SKIP_ON_OCLGRIND();
  constexpr int n = 3'000'017, infinite_from = n - 20'000;
  std::vector<float> values(n, 0.1F);
  values[infinite_from] = std::numeric_limits<float>::infinity();
  Array<float> a(device, values);
  inclusive_sum(a, a);
  const std::vector<float> sums = a.read();
  double worst = 0;
  for (int i = 0; i < infinite_from; ++i) {
    worst = std::max(worst, std::abs(sums[i] / (double{0.1F} * (i + 1)) - 1));
  }
  EXPECT_LT(worst, 1e-6);
  EXPECT_EQ(std::count(sums.begin(), sums.end(), values[infinite_from]), n - infinite_from);
}

/// Terms of many sizes, of which a third are 0.
std::vector<float> uneven_weights(int count) {
  const std::vector<int> draws = scattered(count, 0, 2999);
  return tabulate<float>(count, [&](int i) {
    return draws[i] < 1000 ? 0 : std::ldexp(1 / (1.0 + draws[i]), -(draws[i] % 30));
  });
}

/// Both of each `length` terms, which are not negative.
void expect_rising(const std::vector<float>& terms, const std::vector<float>& inclusive,
                   const std::vector<float>& exclusive, std::size_t length) {
  double exact = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    exact = (i % length == 0 ? 0 : exact) + terms[i];
    ASSERT_EQ(exclusive[i], i % length == 0 ? 0 : inclusive[i - 1]) << i;
    ASSERT_TRUE(terms[i] == 0 ? inclusive[i] == exclusive[i] : inclusive[i] >= exclusive[i]) << i;
    ASSERT_NEAR(inclusive[i], exact, 1e-6 * exact) << i;
  }
}

/// Their sums are -a, 0, a, 0 and so on, but two in a row overflow.
std::vector<float> swings(int count) {
  return tabulate<float>(count,
                         [](int i) { return i % 4 == 0 || i % 4 == 3 ? -0x3p126 : 0x3p126; });
}

std::vector<float> serial_sums(std::vector<float> terms) {
  std::partial_sum(terms.begin(), terms.end(), terms.begin());
  return terms;
}

TEST_P(PrefixSum, FloatsNeverFallNorOverflowOnTheWay) {
  const int n = sizes().back();
  Array<float> a(device, uneven_weights(n)), inclusive(device, n), exclusive(device, n);
  inclusive_sum(inclusive, a);
  exclusive_sum(exclusive, a);
  expect_rising(a.read(), inclusive.read(), exclusive.read(), n);

  std::vector<float> tiny(n);
  tiny[1] = 0x1.000002p-126F;
  tiny.back() = 3e38F;
  for (const std::vector<float>& terms : {swings(n), tiny}) {
    a.write(terms);
    inclusive_sum(inclusive, a);
    EXPECT_EQ(inclusive.read(), serial_sums(terms));
  }
}

TEST_P(PrefixSum, DoublesOverflowOnlyWhereTheirSumsDo) {
  SKIP_WITHOUT_DOUBLE();
  Array<double> a(device, std::vector{1e-300, -1.5e308, 1.5e308, 1.5e308, 1.5e308, -1.5e308});
  inclusive_sum(a, a);
  EXPECT_THAT(a.read(), ElementsAre(1e-300, -1.5e308, 1e-300, 1.5e308, INFINITY, 1.5e308));
}

TEST(GroupPrefixSum, FloatsNeverFallNorOverflowOnTheWay) {
  constexpr int size = 96, n = 50 * size;
  Array<float> a(device(), uneven_weights(n)), inclusive(device(), n), exclusive(device(), n);
  const Program sums([&] {
    for_each_group(n / size, size, [&](Index group, Index item) {
      const Index i = group * size + item;
      inclusive[i] = group_inclusive_sum(a[i]);
      exclusive[i] = group_exclusive_sum(a[i]);
    });
  });
  sums.run();
  expect_rising(a.read(), inclusive.read(), exclusive.read(), size);
  // Every row of items but the first then starts with two terms of one sign.
  std::vector<float> terms = swings(n);
  for (auto first = terms.begin(); first != terms.end(); first += size) {
    first[0] = first[1] = first[2] = first[3] = 0;
    std::rotate(first, first + 1, first + size);
  }
  a.write(terms);
  sums.run();
  EXPECT_EQ(inclusive.read(), serial_sums(terms));
}

TEST_P(PrefixSum, CompactionKeepsTheOrderAndTheRest) {
  for (const int n : sizes()) {
    const std::vector<int> values = scattered(n, 1, 1000);
    Array<int> a(device, values), packed(device, n);
    const Scalar<std::int64_t> kept = compact(packed, -a, a % 3 != 0);
    std::vector<int> expected;
    for (const int value : values) {
      if (value % 3 != 0) expected.push_back(-value);
    }
    EXPECT_EQ(kept.get(), std::ssize(expected)) << n;
    expected.resize(n);
    EXPECT_EQ(packed.read(), expected) << n;
  }
}

TEST(PrefixSumOperands, AreReadBeforeTheResultIsWritten) {
  Array<int> a(device(), counting(5, 1), Boundary::periodic());
  inclusive_sum(a, a(-1));
  EXPECT_THAT(a.read(), ElementsAre(5, 6, 8, 11, 15));
  inclusive_sum(a.view(1, 5), a.view(0, 4));
  EXPECT_THAT(a.read(), ElementsAre(5, 5, 11, 19, 30));
  EXPECT_EQ(compact(a, a, a > 5).get(), 3);
  EXPECT_THAT(a.read(), ElementsAre(11, 19, 30, 19, 30));
}

TEST(PrefixSumOperands, KeepTheValueWhereTheyWereWritten) {
  Array<int> a(device(), counting(4, 1)), sums(device(), 4);
  Program([&] {
    const Expr<int> old = a;
    a = 0;
    inclusive_sum(sums, old);
  }).run();
  EXPECT_THAT(sums.read(), ElementsAre(1, 3, 6, 10));

  const Expr<int> stale = a;
  a = 1;
  EXPECT_TRUE(throws_with([&] { inclusive_sum(sums, stale); }, "has changed"));
}

TEST(Compaction, ThrowsIfTheResultIsTooShort) {
  Field<int, 2> u(device(), {3, 4});
  u.write(counting(12));
  Array<std::int64_t> rows(device(), 7);
  const std::string line = next_line();
  const auto list = [&](int n) { return compact(rows.view(0, n), u.index(1) + 1, u % 2 == 1); };
  const Scalar<std::int64_t> count = list(4);
  EXPECT_TRUE(
      throws_with([] { device().wait(); }, "compact", "count and the room are (6, 4)", line));
  EXPECT_EQ(count.get(), 6);
  EXPECT_THAT(rows.read(), ElementsAre(1, 2, 2, 3, 0, 0, 0));
  EXPECT_TRUE(throws_with([&] { (void)list(0).get(); }, "(6, 0)"));

  const Program short_by_one([&] { list(5); });
  short_by_one.run();
  EXPECT_TRUE(throws_with([] { device().wait(); }, "(6, 5)", line));
  Program([&] { list(5); }, {.unchecked = true}).run();
  EXPECT_THAT(rows.read(), ElementsAre(1, 2, 2, 3, 4, 0, 0));
  EXPECT_EQ(list(6).get(), 6);
  EXPECT_THAT(rows.read(), ElementsAre(1, 2, 2, 3, 4, 4, 0));
}

TEST(PrefixSumErrors, NameTheShapes) {
  Array<int> a(device(), 10), b(device(), 20);
  EXPECT_TRUE(throws_with([&] { inclusive_sum(a, b); }, "10", "20", "prefix_sum_test.cpp"));
  EXPECT_TRUE(throws_with([&] { compact(a, a, b > 0); }, "10", "20"));
  EXPECT_TRUE(throws_with([&] { exclusive_sum(a, 1); }, "a field in it"));
  EXPECT_TRUE(
      throws_with([&] { for_each(1, [&](Index) { inclusive_sum(a, a); }); }, "whole fields"));
}

}  // namespace
}  // namespace heddle::test
