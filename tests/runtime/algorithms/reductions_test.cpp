#include <algorithm>
#include <cmath>

#include "runtime/algorithms/architectures.hpp"

namespace heddle::test {
namespace {

TEST(Reductions, ProductAnyAllAndCount) {
  Array<int> a(device(), counting(7, 1));
  EXPECT_EQ(product(a).get(), 5040);
  EXPECT_EQ(count(a > 4).get(), 3);
  EXPECT_TRUE(any(a > 6).get());
  EXPECT_FALSE(any(a > 7).get());
  EXPECT_TRUE(all(a > 0).get());
  EXPECT_FALSE(all(a > 1).get());
}

TEST(Reductions, AllHoldsWhereSomeItemsHaveNothingToCombine) {
  Field<float, 2> u(device(), {96, 96});
  u = 1;
  EXPECT_TRUE(all(u < 10).get());
}

TEST(Reductions, OfNothingGiveTheIdentity) {
  Array<int> a(device(), 0);
  EXPECT_EQ(product(a).get(), 1);
  EXPECT_EQ(count(a > 0).get(), 0);
  EXPECT_FALSE(any(a > 0).get());
  EXPECT_TRUE(all(a > 0).get());
  EXPECT_EQ(argmin(a).get(), -1);
  EXPECT_EQ(argmax(a).get(), -1);
}

TEST(Reductions, SeveralTakeNoMoreLaunchesThanOne) {
  Array<int> a(device(), counting(1009, -4));
  const auto launches = [] { return detail::statistics(device()).launches; };
  const std::int64_t at_start = launches();
  EXPECT_EQ(sum(a).get(), 1009 * 500);
  const std::int64_t after_one = launches();
  const auto [total, low, high, negative, signs] =
      reduce(sum_of(a), min_of(a), max_of(2 * a), sum_of(a < 0),
             product_of(select(a < -1, -1, a * 0 + 1)));
  EXPECT_EQ(launches() - after_one, after_one - at_start);
  EXPECT_EQ(total.get(), 1009 * 500);
  EXPECT_EQ(low.get(), -4);
  EXPECT_EQ(high.get(), 2008);
  EXPECT_EQ(negative.get(), 4);
  EXPECT_EQ(signs.get(), -1);
}

template <class T>
void expect_first_extremes(int n) {
  const std::vector<T> values = scattered<T>(n, -50, 50);
  const Array<T> a(device(), values);
  EXPECT_EQ(argmin(a).get(), std::ranges::min_element(values) - values.begin());
  EXPECT_EQ(argmax(a).get(), std::ranges::max_element(values) - values.begin());
}

TEST(Extremes, AreTheFirstOfEqualValues) {
  expect_first_extremes<std::int8_t>(1);
  expect_first_extremes<float>(sizes().back());
  expect_first_extremes<std::int64_t>(1009);
}

template <class T>
void expect_nan_to_win_and_zeros_to_tie() {
  Array<T> a(device(), std::vector<T>{-INFINITY, INFINITY, NAN, -NAN, 1});
  const auto extremes = [&] { return std::pair{argmin(a).get(), argmax(a).get()}; };
  using Pair = std::pair<std::int64_t, std::int64_t>;
  EXPECT_EQ(extremes(), Pair(2, 2));
  a.write({1, 0.0, -0.0, INFINITY, INFINITY});
  EXPECT_EQ(extremes(), Pair(1, 3));
  a.write({-1, -0.0, 0.0, -2, -INFINITY});
  EXPECT_EQ(extremes(), Pair(4, 1));
}

TEST(Extremes, NanWinsAndZerosTie) {
  expect_nan_to_win_and_zeros_to_tie<float>();
  SKIP_WITHOUT_DOUBLE();
  expect_nan_to_win_and_zeros_to_tie<double>();
}

TEST(Extremes, CountWithinAViewWithXFastest) {
  Field<int, 3> u(device(), {5, 4, 3});
  u.write(counting(60));
  const auto inner = u.view({1, 1, 1}, {4, 3, 3});
  const int wanted = 3 + 5 * 1 + 20 * 2;  // cell (2, 0, 1) of the view
  EXPECT_EQ(argmax(inner == wanted).get(), 2 + 6);
  EXPECT_EQ(argmin(abs(cast<std::int64_t>(inner(1, 0, 0)) - wanted)).get(), 1 + 6);
}

}  // namespace
}  // namespace heddle::test
