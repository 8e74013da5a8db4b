// Reads by subscript in whole-field statements, against loops on the host.
#include <gmock/gmock.h>

#include <cmath>
#include <heddle/heddle.hpp>
#include <numeric>

#include "support/device.hpp"
#include "support/failures.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<int> counting(std::int64_t size) {
  std::vector<int> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST(Subscripts, AStatementReadsBeforeItWrites) {
  constexpr int n = 1001;
  std::vector<int> places = counting(n), expected = counting(n);
  for (int& place : places) place = (place * 37 + 5) % n;
  const Array<int> order(device(), places);
  Array<int> x(device(), expected);
  x = x[order];
  Program([&] {
    x = x[order];
    x.view(0, 10) = x[n - 1 - x.view(0, 10).index(0)];
  }).run(2);
  for (int round = 0; round < 3; ++round) {
    const std::vector<int> old = expected;
    for (int i = 0; i < n; ++i) expected[i] = old[places[i]];
    if (round > 0) std::copy_n(expected.rbegin(), 10, expected.begin());
  }
  EXPECT_EQ(x.read(), expected);
}

TEST(Subscripts, AnExpressionKeepsItsValueAndShifts) {
  Array<int> table(device(), std::vector{10, 20, 30}), now(device(), 4), old(device(), 4);
  const Array<std::uint8_t> material(device(), std::vector<std::uint8_t>{2, 0, 1, 1},
                                     Boundary::periodic());
  Program([&] {
    const auto& before = table[material];
    table += 1;
    now = table[material](1) + table[0];
    old = before;
  }).run();
  EXPECT_THAT(old.read(), ElementsAre(30, 10, 20, 20));
  EXPECT_THAT(now.read(), ElementsAre(22, 32, 32, 42));
  const Expr<int> stale = table[material];
  table = 0;
  EXPECT_TRUE(throws_with([&] { now = stale; }, "has changed"));
}

TEST(Subscripts, ReachViewsMembersLayoutsAndTables) {
  Field<int, 3> u(device(), {9, 4, 3}, {}, Layout::blocked(6));
  u.write(counting(u.size()));
  Array<Vec<float, 2>> pairs(device(), 3, {}, Storage::interleaved);
  pairs.write({{1, 2}, {3, 4}, {5, 6}});
  const Table<float> odd{1.5F, INFINITY, -2.F};
  const Table<bool> flags{true, false, true};
  const Array<int> i(device(), std::vector{2, 0, 1});
  Array<int> picked(device(), 3);
  Array<float> mixed(device(), 3);
  Scalar<int> total(device()), one(device());
  Program([&] {
    picked = u.view({1, 1, 0}, {9, 4, 3}, {3, 1, 1}).at(i, 2 - i, i.index(0));
    mixed = select(flags[i], odd[i] + pairs[i][1], odd[i]);
    total = sum(u.at(i.index(0) + 1, 3, 2));
    one = u.slice(2, 1).at(total % 9, 1);
  }).run();
  EXPECT_THAT(picked.read(), ElementsAre(7 + 9, 1 + 27 + 36, 4 + 18 + 72));
  EXPECT_THAT(mixed.read(), ElementsAre(4, 3.5, INFINITY));
  EXPECT_EQ(total.get(), 100 + 101 + 102);
  EXPECT_EQ(one.get(), 303 % 9 + 9 + 36);
}

TEST(Subscripts, ServeTheAlgorithms) {
  const Array<int> values(device(), std::vector{5, 7, 11}), order(device(), std::vector{2, 0, 1});
  Array<int> sums(device(), 3), series(device(), 3);
  inclusive_sum(sums, values[order]);
  EXPECT_THAT(sums.read(), ElementsAre(11, 16, 23));
  Program([&] { probe(series, values[2 - step_index()]); }).run(3);
  EXPECT_THAT(series.read(), ElementsAre(11, 7, 5));
}

TEST(Subscripts, OneOutOfRangeThrowsUnlessItIsThrownAway) {
  Array<int> wavelet(device(), std::vector{1, 2, 3}), u(device(), 40);
  wavelet.set_name("wavelet");
  Program([&] { u += select(step_index() < 3, wavelet[step_index()], 0); }).run(5);
  EXPECT_EQ(u.read(), std::vector(40, 6));
  const std::string line = next_line();
  u = wavelet[select(u.index(0) == 33, -7, 0)] + wavelet[u.index(0) % 3];
  EXPECT_TRUE(wait_throws(device(), "\"wavelet\" (3) is read out of range, at index (-7)", line));
  const Array<int> empty(device(), 0);
  u = empty[u];
  EXPECT_TRUE(wait_throws(device(), "out of range"));
}

TEST(Subscripts, AnElementOutsideAKernelIsOnlyAValue) {
  Array<int> a(device(), 4);
  EXPECT_TRUE(throws_with([&] { a[0] = 1; }, "for_each", "write()"));
  const Expr<int> outside = a[0];
  EXPECT_TRUE(throws_with([&] { for_each(4, [&](Index i) { a[i] = outside; }); }, "Scalar"));
}

TEST(Subscripts, KeepNoFieldAlive) {
  Array<int> u(device(), 100000);
  const std::int64_t before = device().allocated_bytes();
  {
    Array<Vec<int, 2>> table(device(), u.size());
    const Array<int> order(device(), u.size());
    u = table[order][0];
    device().wait();
  }
  EXPECT_LT(device().allocated_bytes(), before + u.size());
}

TEST(Subscripts, InterpolateCarriesAFieldAlong) {
  constexpr int nx = 12, ny = 5;
  Field<float, 2> u(device(), {nx, ny});
  const auto x = cast<float>(u.index(0)), y = cast<float>(u.index(1));
  u = x + 100 * y;
  u = interpolate(u, vec(x - 0.25, y + 1), Boundary::periodic());
  const std::vector<float> found = u.read();
  for (int k = 0; k < nx * ny; ++k) {
    const int row = (k / nx + 1) % ny;
    EXPECT_EQ(found[k], (k % nx == 0 ? 2.75 : k % nx - 0.25) + 100 * row) << k;
  }
}

TEST(Subscripts, ConstantTablesKeepTimeTiles) {
  const Array<float> wavelet(device(), std::vector<float>{1, 4, 2, 8, 5, 7});
  const Table<float> rates{0.1F, 0.2F, 0.05F};
  Field<std::uint8_t, 2> material(device(), {70, 20});
  material = cast<std::uint8_t>((material.index(0) * 7 + material.index(1)) % 3);
  const auto solve = [&](int depth) {
    Field<float, 2> u(device(), material.shape(), Boundary::mirror());
    const Program step([&] { u += rates[material] * (laplacian(u) + wavelet[step_index()]); },
                       {.tile_depth = depth});
    if (depth > 1) {
      EXPECT_THAT(step.source(6), HasSubstr("3 steps a pass"));
    }
    step.run(6);
    std::vector<float> values = u.read();
    step.run(3);
    EXPECT_TRUE(wait_throws(device(), "out of range, at index"));
    return values;
  };
  EXPECT_EQ(solve(3), solve(1));
}

}  // namespace
}  // namespace heddle::test
