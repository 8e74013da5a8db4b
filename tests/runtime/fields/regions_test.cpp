#include <gtest/gtest.h>

#include <cmath>
#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

/// 4 x 3, holding 0 to 11.
Field<int, 2> numbered(const Boundary& boundary = {}) {
  Field<int, 2> u(device(), {4, 3}, boundary);
  u.write(counting(12));
  return u;
}

TEST(Regions, HaveTheirOwnShapesAndShareTheMemory) {
  auto u = numbered();
  EXPECT_EQ(u.interior().read(), (Ints{5, 6}));
  EXPECT_EQ(u.face(1, Side::high).read(), (Ints{8, 9, 10, 11}));
  EXPECT_EQ(u.face(0, Side::low, 2).read(), (Ints{0, 1, 4, 5, 8, 9}));
  EXPECT_EQ(u.slice(0, 2).read(), (Ints{2, 6, 10}));
  EXPECT_EQ(u.view({1, 0}, {4, 3}, {2, 2}).read(), (Ints{1, 3, 9, 11}));
  EXPECT_EQ(u.view({1, 0}, {4, 3}, {2, 1}).slice(1, 2).view({1}, {2}).read(), Ints{11});
  u.slice(1, 0).write({-1, -2, -3, -4});
  u.interior() *= 10;
  EXPECT_EQ(u.read(), (Ints{-1, -2, -3, -4, 4, 50, 60, 7, 8, 9, 10, 11}));
}

TEST(Regions, ThatOverlapReadBeforeTheyWrite) {
  Array<int> a(device(), counting(4001));
  a.view({0}, {4000}, {2}) = a.view({1000}, {3000});
  EXPECT_EQ(a.read(),
            tabulate(4001, [](int i) { return i % 2 == 0 && i < 4000 ? 1000 + i / 2 : i; }));
}

TEST(Regions, RestrictAndProlong) {
  Array<float> fine(device(), counting<float>(8), Boundary::nearest());
  Array<float> coarse(device(), 4, Boundary::nearest());
  auto even = fine.view({0}, {8}, {2}), odd = fine.view({1}, {8}, {2});
  Program([&] {
    coarse = 0.5 * even + 0.25 * (even.neighbour(-1) + even.neighbour(1));
    even = coarse;
    odd = 0.5 * (coarse + coarse(1));
  }).run();
  EXPECT_EQ(fine.read(), (std::vector<float>{0.25, 1.125, 2, 3, 4, 5, 6, 6}));
}

TEST(Regions, BroadcastAProfileAndAPlane) {
  Field<int, 3> volume(device(), {3, 2, 2});
  const Array<int> profile(device(), Ints{100, 200});
  Field<int, 2> plane(device(), {3, 2});
  plane.write(counting(6));
  volume = profile.broadcast(volume.shape(), {1}) + plane.broadcast({3, 2, 2}, {0, 2});
  EXPECT_EQ(volume.read(), (Ints{100, 101, 102, 200, 201, 202, 103, 104, 105, 203, 204, 205}));
  EXPECT_EQ(plane.broadcast({2, 3}, {1, 0}).read(), (Ints{0, 3, 1, 4, 2, 5}));
}

TEST(Regions, OfAFieldOfVectorsTakeEveryComponent) {
  for (const Storage storage : {Storage::interleaved, Storage::by_component}) {
    Field<Vec<int, 2>, 2> v(device(), {3, 3}, {}, storage, Layout::padded());
    Program([&] {
      v.face(0, Side::high) = {1, 2};
      where(v.index(1) == 0, v) = {3, 4};
      v.interior() = v.interior().neighbour(1, 0) * 10;
    }).run();
    EXPECT_EQ(v.component(1).read(), (Ints{4, 4, 4, 0, 20, 2, 0, 0, 2}));
    EXPECT_EQ(v.slice(1, 1).read_async().get()[1][0], 10);
  }
}

TEST(Masks, ChooseTheCellsOfAStatementOrAReduction) {
  auto u = numbered();
  Scalar<int> total(device()), least(device()), most(device()), none(device());
  Program([&] {
    where(parity(u) == 1, u) *= -1;
    where(u > 9, u) = 0;
    total = sum(where(u < 0, u));
    least = min(where(u > 0, u + 1));
    most = max(where(u < 0, u));
    none = product(where(u > 99, u));
  }).run();
  EXPECT_EQ(u.read(), (Ints{0, -1, 2, -3, -4, 5, -6, 7, 8, -9, 0, -11}));
  EXPECT_EQ((Ints{total.get(), least.get(), most.get(), none.get()}), (Ints{-34, 3, -1, 1}));
}

TEST(Masks, LeaveOutNaN) {
  const Array<float> a(device(), std::vector<float>{1, NAN, 2});
  EXPECT_EQ(sum(where(!isnan(a), a)).get(), 3);
}

TEST(Masks, MakeRedBlackGaussSeidel) {
  constexpr int n = 9;
  Field<int, 2> u(device(), {n, n}, Boundary::fixed(0));
  Ints cells = tabulate(n * n, [](int i) { return i * i % 17; });
  u.write(cells);
  Program([&] {
    for (const int colour : {0, 1}) {
      where(parity(u) == colour, u) = u(1, 0) + u(-1, 0) + u(0, 1) + u(0, -1);
    }
  }).run();
  const auto at = [&](int x, int y) {
    return x < 0 || x == n || y < 0 || y == n ? 0 : cells[y * n + x];
  };
  for (const int colour : {0, 1}) {
    for (int i = colour; i < n * n; i += 2) {
      const int x = i % n, y = i / n;
      cells[i] = at(x + 1, y) + at(x - 1, y) + at(x, y + 1) + at(x, y - 1);
    }
  }
  EXPECT_EQ(u.read(), cells);
}

// On a staggered grid the divergence of a gradient is the five-point Laplacian, exactly.
TEST(Regions, WriteAStaggeredGradientAndDivergence) {
  constexpr int nx = 21, ny = 13;
  Field<int, 2> p(device(), {nx, ny}, Boundary::nearest()), divergence(device(), {nx, ny});
  Field<int, 2> u(device(), {nx + 1, ny}), v(device(), {nx, ny + 1});
  p.write(tabulate(nx * ny, [](int i) { return i * i % 101; }));
  Program([&] {
    u.view({1, 0}, {nx, ny}) = p.view({1, 0}, {nx, ny}) - p.view({0, 0}, {nx - 1, ny});
    v.view({0, 1}, {nx, ny}) = p.view({0, 1}, {nx, ny}) - p.view({0, 0}, {nx, ny - 1});
    divergence = u.view({1, 0}, {nx + 1, ny}) - u.view({0, 0}, {nx, ny}) +
                 v.view({0, 1}, {nx, ny + 1}) - v.view({0, 0}, {nx, ny});
  }).run();
  const Ints cells = p.read();
  const auto at = [&](int x, int y) {
    return cells[std::clamp(y, 0, ny - 1) * nx + std::clamp(x, 0, nx - 1)];
  };
  EXPECT_EQ(divergence.read(), tabulate(nx * ny, [&](int i) {
              const int x = i % nx, y = i / nx;
              return at(x + 1, y) + at(x - 1, y) + at(x, y + 1) + at(x, y - 1) - 4 * at(x, y);
            }));
}

TEST(Regions, OutsideTheirFieldThrowWithTheFigures) {
  auto u = numbered();
  EXPECT_TRUE(throws_with([&] { u.view({0, 0}, {5, 3}); }, "(5, 3)", "4 x 3"));
  EXPECT_TRUE(throws_with([&] { u.view({0, 0}, {4, 3}, {1, 0}); }, "steps", "(1, 0)"));
  EXPECT_TRUE(throws_with([&] { u.interior(2); }, "margin of 2", "4 x 3"));
  EXPECT_TRUE(throws_with([&] { u.face(1, Side::low, 4); }, "4 deep", "4 x 3"));
  EXPECT_TRUE(throws_with([&] { u.slice(1, 3); }, "at 3", "4 x 3"));
  EXPECT_TRUE(throws_with([&] { u.slice(2, 0); }, "no axis 2"));
  EXPECT_TRUE(throws_with([&] { u.broadcast({4, 5, 3}, {0, 1}); }, "4 x 3", "4 x 5 x 3"));
  EXPECT_TRUE(throws_with([&] { u.broadcast({4, 3, 2}, {0, 1}) = 1; }, "repeats its cells"));
  EXPECT_TRUE(throws_with([&] { u = u.neighbour(1, 0); }, "no boundary rule"));
  EXPECT_EQ(u.read(), counting(12));
}

}  // namespace
}  // namespace heddle::test
