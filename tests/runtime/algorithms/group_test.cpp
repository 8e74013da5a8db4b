#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/algorithms/architectures.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

class GroupShape : public ::testing::TestWithParam<std::array<int, 3>> {};
INSTANTIATE_TEST_SUITE_P(Of, GroupShape,
                         ::testing::Values(std::array{1, 1, 1}, std::array{53, 1, 1},
                                           std::array{16, 16, 1}, std::array{3, 7, 13}));

TEST_P(GroupShape, ReducesAndScansWithXFastest) {
  const std::array<int, 3> shape = GetParam();
  const int size = shape[0] * shape[1] * shape[2], groups = 3;
  if (size > device().info().max_group_size) GTEST_SKIP() << "the device's groups are smaller";
  const std::vector<int> values = scattered(groups * size, -1000, 1000);
  Array<int> a(device(), values);
  Field<int, 2> results(device(), {5, groups * size});
  for_each_group({groups, 1, 1}, shape, [&](Index group, Index, Index, Index x, Index y, Index z) {
    const Index i = group * size + (z * shape[1] + y) * shape[0] + x;
    results.at(0, i) = group_sum(a[i]);
    results.at(1, i) = group_min(a[i]);
    results.at(2, i) = group_max(a[i]);
    results.at(3, i) = group_inclusive_sum(a[i]);
    results.at(4, i) = group_exclusive_sum(a[i]);
  });

  std::vector<int> expected;
  for (auto own = values.begin(); own != values.end(); ++own) {
    const auto begin = own - (own - values.begin()) % size, end = begin + size;
    expected.insert(expected.end(), {std::reduce(begin, end), *std::min_element(begin, end),
                                     *std::max_element(begin, end), std::reduce(begin, own + 1),
                                     std::reduce(begin, own)});
  }
  EXPECT_EQ(results.read(), expected);
}

TEST(Group, AReductionMayEndALoopWithBarriers) {
  Array<int> a(device(), std::vector{1, 40, 3, 2, 1, 0}), rounds(device(), 6);
  for_each_group(2, 3, [&](Index group, Index item) {
    Var<int> value = a[3 * group + item];
    while_([&] { return group_sum(value > 0) > 0; },
           [&] {
             value /= 2;
             rounds[3 * group + item] += 1;
             barrier();
           });
  });
  EXPECT_THAT(rounds.read(), ElementsAre(6, 6, 6, 2, 2, 2));
}

TEST(Group, PassesNanOn) {
  std::vector<float> values = counting<float>(40);
  values[37] = NAN;
  Array<float> a(device(), values), least(device(), 2);
  for_each_group(2, 20, [&](Index group, Index item) {
    const auto result = group_min(a[20 * group + item]);
    if_(item == 0, [&] { least[group] = result; });
  });
  EXPECT_THAT(least.read(), ElementsAre(0, ::testing::IsNan()));
}

TEST(Group, CopiesStayInsideAView) {
  Array<int> from(device(), counting(12, 1)), to(device(), std::vector(12, -1));
  for_each_group(2, 3, [&](Index group, Index) {
    LocalArray<int> tile(7);
    group_load(tile, from.view(1, 9), 7 * group - 1);
    group_store(tile, to.view(0, 11), 7 * group);
  });
  EXPECT_THAT(to.read(), ElementsAre(0, 2, 3, 4, 5, 6, 7, 8, 9, 0, 0, -1));
}

TEST(Group, LoadsATileWithItsRing) {
  constexpr int nx = 7, ny = 5;
  Field<int, 2> u(device(), {nx, ny}, Boundary::fixed(0)), v(device(), {nx, ny});
  u.write(scattered(nx * ny, 1, 1000));
  for_each_group({2, 2}, {4, 3}, [&](Index gx, Index gy, Index x, Index y) {
    LocalArray<int> tile(6 * 5), result(4 * 3);
    group_load(tile, u, {4 * gx - 1, 3 * gy - 1}, {6, 5});
    result[4 * y + x] = tile[6 * y + x] - tile[6 * (y + 2) + x + 2];
    group_store(result, v, {4 * gx, 3 * gy}, {4, 3});
  });
  u = u(-1, -1) - u(1, 1);
  EXPECT_EQ(v.read(), u.read());
}

TEST(Group, RejectsMisuse) {
  Array<int> a(device(), 8);
  EXPECT_TRUE(throws_with([&] { for_each(8, [&](Index i) { group_sum(i); }); }, "for_each_group"));
  const auto in_group = [](auto body) { return [body] { for_each_group(1, 8, body); }; };
  EXPECT_TRUE(throws_with(in_group([](Index, Index i) { if_(i > 2, [&] { group_max(i); }); }),
                          "every item", "group_test.cpp"));
  EXPECT_TRUE(throws_with(
      in_group([](Index, Index i) { if_(group_exclusive_sum(i) > 2, [] { barrier(); }); }),
      "every item"));
  EXPECT_TRUE(throws_with(in_group([&](Index, Index) {
                            LocalArray<int> tile(4);
                            group_load(tile, a, 0, 5);
                          }),
                          "(5)", "4 elements"));
}

}  // namespace
}  // namespace heddle::test
