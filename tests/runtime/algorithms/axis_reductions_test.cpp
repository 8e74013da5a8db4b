#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "runtime/algorithms/architectures.hpp"

namespace heddle::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

template <int N>
void expect_sums(const std::array<std::int64_t, N>& shape, int axis) {
  Field<int, N> u(device(), shape);
  const std::vector<int> values = scattered(u.size(), -1000, 1000);
  u.write(values);
  std::array<std::int64_t, N - 1> left{};
  std::int64_t stride = 1;
  for (int each = 0; each < N; ++each) {
    if (each != axis) left[each - (each > axis)] = shape[each];
    if (each < axis) stride *= shape[each];
  }
  Field<int, N - 1> sums(device(), left);
  sum_along(sums, u, axis);

  std::vector<int> expected(sums.size());
  for (std::int64_t i = 0; i < u.size(); ++i) {
    expected[i % stride + i / (stride * shape[axis]) * stride] += values[i];
  }
  EXPECT_EQ(sums.read(), expected) << "axis " << axis << " of length " << shape[axis];
}

TEST(AxisReductions, SumAlongEachAxis) {
  for (int axis = 0; axis < 3; ++axis) expect_sums<3>({37, 7, 41}, axis);
  expect_sums<2>({2003, 3}, 0);
  expect_sums<2>({1, 1}, 1);
  expect_sums<4>({2, 3, 5, 67}, 3);
  expect_sums<2>({0, 5}, 1);
}

TEST(AxisReductions, AnEmptyAxisGivesTheIdentity) {
  Field<float, 2> u(device(), {0, 3});
  Array<float> result(device(), 3);
  min_along(result, u, 0);
  EXPECT_THAT(result.read(), Each(std::numeric_limits<float>::infinity()));
  sum_along(result, u, 0);
  EXPECT_THAT(result.read(), Each(0));
}

TEST(AxisReductions, PassNanOnAndTakeExpressionsOfViews) {
  Field<float, 2> u(device(), {4, 3});
  u.write({9, 1, 5, 2, 9, NAN, 4, 3, 9, 8, 6, 7});
  Array<float> result(device(), 4);
  const auto right = u.view({1, 0}, {4, 3});
  max_along(result.view(1, 4), right + cast<float>(right.index(1)), 0);
  EXPECT_THAT(result.read(), ElementsAre(0, 5, ::testing::IsNan(), 10));
  min_along(result.view(1, 4), right(-1, 0), 1);
  EXPECT_THAT(result.read(), ElementsAre(0, 9, ::testing::IsNan(), 4));
}

TEST(AxisReductions, LongSumsAreAccurate) {
  SKIP_ON_OCLGRIND();
  constexpr int n = 1'000'003;
  Field<float, 2> u(device(), {n, 2});
  Array<float> sums(device(), 2);
  u = 0.1;
  sum_along(sums, u, 0);
  EXPECT_THAT(sums.read(), Each(::testing::FloatNear(0.1F * n, 1e-6F * 0.1F * n)));
}

TEST(AxisReductions, NameTheShapes) {
  Field<int, 2> u(device(), {4, 3});
  Array<int> result(device(), 4);
  EXPECT_TRUE(throws_with([&] { sum_along(result, u, 0); }, "4 x 3", "leaves 3", "(4)"));
  EXPECT_TRUE(throws_with([&] { sum_along(result, u, 2); }, "no axis 2"));
  const Field<int, 3> deep(device(), {4, 3, 2});
  EXPECT_TRUE(throws_with([&] { sum_along(result.broadcast({4, 3}, {0}), deep, 2); }, "repeats"));
}

}  // namespace
}  // namespace heddle::test
