// Boxes, reductions and algorithms on a distributed device.
#include <cmath>
#include <numeric>

#include "job.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

TEST(Boxes, CoverTheFieldAndHoldItsCells) {
  const Device device = test::distributed();
  Field<Vec<int, 2>, 2> u(device, {13, 11});
  const mpi::Box<2> box = mpi::local_box(u);
  std::vector<Vec<int, 2>> own;
  for (auto y = box.low[1]; y < box.high[1]; ++y) {
    for (auto x = box.low[0]; x < box.high[0]; ++x) own.push_back({int(x) + 1, int(y)});
  }
  mpi::write_local(u, own);
  EXPECT_TRUE(mpi::read_local(u) == own);
  const auto all = u.read();
  for (int i = 0; i < 13 * 11; ++i) EXPECT_TRUE(all[i] == (Vec<int, 2>{i % 13 + 1, i / 13})) << i;
}

TEST(Boxes, FollowTheWeights) {
  const int total = test::ranks() * (test::ranks() + 1) / 2;
  const Field<float, 3> u(test::distributed({.weight = test::rank() + 1.0}), {8, 8, 10 * total});
  EXPECT_EQ(mpi::local_box(u).size(), 8 * 8 * 10 * (test::rank() + 1));
}

TEST(Boxes, MayBeEmptyOrNarrowerThanTheReach) {
  Array<int> u(test::distributed(), std::vector{1, 2, 3}, Boundary::periodic());
  Program([&] { u = 10 * u(2) + u(-7); }).run();
  EXPECT_EQ(u.read(), (std::vector{33, 11, 22}));
}

TEST(Boxes, AreWholeOnAnOrdinaryDevice) {
  Array<int> u(test::device(), 3);
  mpi::write_local(u, {4, 5, 6});
  EXPECT_EQ(mpi::read_local(u), (std::vector{4, 5, 6}));
}

TEST(Reductions, AreGlobalAndPassNanOn) {
  Array<float> u(test::distributed(), 1001);
  u = cast<float>(u.index(0));
  EXPECT_EQ(sum(u).get(), 500500);
  u.view({1000}, {1001}) = NAN;
  EXPECT_TRUE(std::isnan(min(u).get()));
}

TEST(Reductions, GoAlongAnAxis) {
  SKIP_UNLESS_FULL();
  const Device device = test::distributed();
  Field<int, 2> u(device, {7, 9});
  const std::vector<int> cells = test::pattern(u.size());
  u.write(cells);
  Array<int> sums(device, 7);
  sum_along(sums, u, 1);
  std::vector<int> expected(7);
  for (int i = 0; i < 63; ++i) expected[i % 7] += cells[i];
  EXPECT_EQ(sums.read(), expected);
}

TEST(Probes, RecordCellsOfAnyRank) {
  const Device device = test::distributed();
  Field<int, 2> u(device, {9, 8}), pair(device, {2, 3});
  Array<int> corner(device, 3), total(device, 3);
  Program([&] {
    u += cast<int>(u.index(0) + 10 * u.index(1));
    probe(pair, u, {{1, 0}, {2, 7}});
    probe(corner, u, {8, 7});
    probe(total, max(u));
  }).run(3);
  EXPECT_EQ(pair.read(), (std::vector{1, 72, 2, 144, 3, 216}));
  EXPECT_EQ(corner.read(), (std::vector{78, 156, 234}));
  EXPECT_EQ(total.read(), corner.read());
}

TEST(WorkItems, GatherFromAnyRank) {
  const Device device = test::distributed();
  const Array<int> values(device, test::pattern(50));
  Array<int> reversed(device, 50);
  for_each(50, [&](Index i) { reversed[i] = values[49 - i]; });
  const std::vector<int> cells = test::pattern(50);
  EXPECT_EQ(reversed.read(), std::vector(cells.rbegin(), cells.rend()));
}

TEST(TridiagonalSolves, GiveTheResultsOfOneDevice) {
  const auto solved = [](const Device& device) {
    Field<float, 2> u(device, {7, 11}, Boundary::periodic());
    const std::vector<int> cells = test::pattern(u.size());
    u.write(std::vector<float>(cells.begin(), cells.end()));
    Array<float> wall(device, 7);
    wall = cast<float>(wall.index(0));
    u.set_boundary(1, Side::low, Boundary::dirichlet(wall));
    u.set_boundary(1, Side::high, Boundary::mirror());
    Program([&] { solve_tridiagonal(u, -1, 3, -1, u + u(1, 0), 1); }).run(2);
    solve_tridiagonal(u, -1, 3, -1, u, 0);
    return u.read();
  };
  EXPECT_EQ(solved(test::distributed()), solved(test::device()));
}

TEST(HostViews, HaveTheWholeField) {
  Array<int> u(test::distributed(), 20, Boundary::periodic());
  HostView<int>(u).edit([](std::span<int> cells) { std::iota(cells.begin(), cells.end(), 0); });
  u = u(1);
  EXPECT_EQ(u.read().back(), 0);
  EXPECT_EQ(sum(u).get(), 190);
}

TEST(Tuning, LeavesTheValues) {
  SKIP_UNLESS_FULL();
  Field<int, 2> u(test::distributed(), {64, 64}, Boundary::periodic());
  u = 1;
  Program step([&] { u += u(0, 1); });
  step.tune(0.1);
  step.run(3);
  EXPECT_EQ(u.read(), std::vector(64UL * 64, 8));
}

}  // namespace
}  // namespace heddle
