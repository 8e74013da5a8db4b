// Fields, views and what a read beyond a face gives.
#include <heddle/heddle.hpp>

#include "support/errors.hpp"
#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

TEST(Fields, StartAtZeroEvenInRecycledMemory) {
  for (int round = 0; round < 3; ++round) {
    Field<int, 3> u(device(), {5, 3, 2});
    EXPECT_EQ(u.read(), Ints(30));
    u.write(Ints(30, -1));
  }
}

TEST(Fields, AreDenseWithXFastestOnTheHost) {
  Field<std::int64_t, 4> u(device(), {31, 3, 2, 2});
  EXPECT_EQ(u.shape(), (std::array<std::int64_t, 4>{31, 3, 2, 2}));
  EXPECT_EQ(u.size(), 372);
  u.write(counting<std::int64_t>(372));
  u += u.index(0) + 31 * (u.index(1) + 3 * (u.index(2) + 2 * u.index(3)));
  EXPECT_EQ(u.read(), tabulate<std::int64_t>(372, [](int i) { return 2 * i; }));
}

TEST(Fields, CopyTheHostsValuesBeforeWriteReturns) {
  Array<int> a(device(), 1000), b(device(), 1000), c(device(), 1000);
  Ints host(1000, 1);
  a.write(host);
  host.assign(1000, 2);
  b.write_async(host);
  host.assign(1000, 4);
  c = a + b;
  a.write(host);
  b.write_async(host);
  EXPECT_EQ(c.read(), Ints(1000, 3));
  c = a + b;
  EXPECT_EQ(c.read(), Ints(1000, 8));
}

TEST(Fields, HoldBools) {
  const std::vector<bool> flags{true, false, false, true, true};
  Array<bool> a(device(), flags);
  EXPECT_EQ(a.read(), flags);
  a = !a;
  EXPECT_EQ(a.read(), (std::vector<bool>{false, true, true, false, false}));
}

TEST(Fields, MayBeEmpty) {
  Array<float> a(device(), std::vector<float>{}, Boundary::periodic());
  Field<int, 2> u(device(), {7, 0}, Boundary::mirror());
  a = a(1) + 1;
  Program([&] { u = u(1, -1) * 2; }).run(3);
  for_each(0, [&](Index i) { a[i] = 1; });
  a.write({});
  EXPECT_TRUE(a.read().empty());
  EXPECT_TRUE(u.clone().read().empty());
}

TEST(Fields, RejectBadExtentsAndKeepTheirValues) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  EXPECT_TRUE(throws_with([] { Field<int, 2>(device(), {4, -3}); }, "-3"));
  EXPECT_TRUE(throws_with([] { Field<int, 2>(device(), {huge, huge}); }, "1099511627776"));
  EXPECT_TRUE(throws_with([] { Array<int>(device(), largest); }, "9223372036854775807"));
  Array<int> a(device(), counting(10));
  EXPECT_TRUE(throws_with([&] { a.write(Ints(11)); }, "10", "11"));
  EXPECT_TRUE(throws_with([&] { a.write_async(Ints(9)); }, "10", "9"));
  EXPECT_TRUE(throws_with([&] { a.index(1); }, "axis 1"));
  EXPECT_EQ(a.read(), counting(10));
}

TEST(Fields, OfDifferentShapesDoNotCombine) {
  Array<int> ten(device(), 10), twenty(device(), 20);
  ten.set_name("ten");
  twenty.set_name("twenty");
  EXPECT_TRUE(throws_with([&] { ten + twenty; }, "ten", "10", "twenty", "20"));
  EXPECT_TRUE(throws_with([&] { ten = 2 * twenty; }, "10", "20", "fields_test.cpp"));
  EXPECT_TRUE(throws_with([&] { ten = twenty; }, "10", "20"));
  EXPECT_TRUE(throws_with([&] { swap(ten, twenty); }, "10", "20"));
  Field<int, 2> wide(device(), {5, 2}), tall(device(), {2, 5});
  EXPECT_TRUE(throws_with([&] { wide + tall; }, "5 x 2", "2 x 5"));
  EXPECT_TRUE(throws_with([&] { wide + ten; }, "5 x 2", "10"));
  Scalar<int> one(device());
  EXPECT_TRUE(throws_with([&] { one = ten + 1; }, "sum"));
}

TEST(Views, ReadAndWriteOnlyTheirBox) {
  Field<int, 3> u(device(), {4, 3, 2});
  u.write(counting(24));
  auto box = u.view({1, 1, 0}, {3, 3, 2});
  EXPECT_EQ(box.read(), (Ints{5, 6, 9, 10, 17, 18, 21, 22}));
  box.view({1, 0, 1}, {2, 2, 2}).write({-1, -2});
  Ints expected = counting(24);
  expected[18] = -1;
  expected[22] = -2;
  EXPECT_EQ(u.read(), expected);
  EXPECT_EQ(box.clone().read(), (Ints{5, 6, 9, 10, 17, -1, 21, -2}));
}

TEST(Views, OutliveTheirParent) {
  const auto middle = Array<int>(device(), counting(5)).view({1}, {4});
  EXPECT_EQ(middle.read(), (Ints{1, 2, 3}));
}

TEST(Views, MustLieInsideTheirParent) {
  Field<int, 2> u(device(), {8, 6});
  EXPECT_TRUE(throws_with([&] { u.view({0, 0}, {9, 6}); }, "9", "8 x 6"));
  EXPECT_TRUE(throws_with([&] { u.view({-1, 0}, {4, 4}); }, "-1"));
  EXPECT_TRUE(throws_with([&] { u.view({5, 0}, {4, 4}); }, "5"));
  EXPECT_TRUE(throws_with([&] { u.view({2, 2}, {4, 4}).view({0, 0}, {3, 2}); }, "2 x 2"));
  EXPECT_EQ(u.view({8, 0}, {8, 6}).size(), 0);
}

TEST(Boundaries, AreNeededForAReadBeyondAFace) {
  Field<int, 2> u(device(), {8, 6}), v(device(), {8, 6});
  u.set_name("density");
  EXPECT_TRUE(throws_with([&] { v = u(0, 1); }, "density", "boundary"));
  EXPECT_TRUE(throws_with([&] { Program([&] { v = u(-1, 0); }).run(); }, "density"));
  EXPECT_TRUE(throws_with([&] { sum(u(1, 0)).get(); }, "density"));
  const auto inner = [](auto& field) { return field.view({1, 1}, {7, 5}); };
  EXPECT_TRUE(throws_with([&] { inner(v) = inner(u)(2, 0); }, "density"));
  u.set_boundary(1, Side::low, Boundary::nearest());
  EXPECT_TRUE(throws_with([&] { v = u(0, 1); }, "density", "high"));
}

TEST(Boundaries, RejectWhatCannotApply) {
  EXPECT_TRUE(throws_with([] { Array<std::uint8_t>(device(), 4, Boundary::fixed(300)); }, "300"));
  EXPECT_TRUE(throws_with([] { Array<int>(device(), 4, Boundary::fixed(0.5)); }, "0.5"));
  Array<int> a(device(), 4);
  EXPECT_TRUE(throws_with([&] { a.set_boundary(1, Side::low, Boundary::mirror()); }, "axis 1"));
  EXPECT_TRUE(throws_with([&] { (a + 1)(1, 0); }, "2 offsets"));
}

TEST(Boundaries, ChangedLaterTakeEffectAtTheNextRun) {
  Array<int> a(device(), Ints{1, 2, 3}, Boundary::periodic()), b(device(), 3);
  const Program inner([&] { b = a(1); });
  const Program outer([&] { inner.run(); });
  outer.run();
  a.set_boundary(Boundary::fixed(9));
  EXPECT_EQ(b.read(), (Ints{2, 3, 1}));
  outer.run();
  EXPECT_EQ(b.read(), (Ints{2, 3, 9}));
  for (const int wall : {7, 8}) {
    a.set_boundary(0, Side::high, Boundary::fixed(wall));
    b = a(1);
    EXPECT_EQ(b.read(), (Ints{2, 3, wall}));
  }
}

class Shifts : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(Shifts);

int wrapped(int i, int n) { return (i % n + n) % n; }
int mirrored(int i, int n) { return std::min(wrapped(i, 2 * n), wrapped(-1 - i, 2 * n)); }

TEST_P(Shifts, FollowEachBoundaryRuleHoweverFarTheyReach) {
  constexpr int n = 37;
  const auto line = [](const Boundary& rule) { return Array<int>(device(), counting(n), rule); };
  const auto periodic = line(Boundary::periodic()), nearest = line(Boundary::nearest()),
             mirror = line(Boundary::mirror()), fixed = line(Boundary::fixed(-7));
  run([&](Checks& check) {
    for (const int d : {-1, 3, 2 * n + 5}) {
      check(periodic(d), tabulate(n, [&](int i) { return wrapped(i + d, n); }));
      check(nearest(d), tabulate(n, [&](int i) { return std::clamp(i + d, 0, n - 1); }));
      check(mirror(d), tabulate(n, [&](int i) { return mirrored(i + d, n); }));
      check(fixed(d), tabulate(n, [&](int i) { return i + d < 0 || i + d >= n ? -7 : i + d; }));
    }
    // Offsets add before a rule applies, and the rule applies to the field, not to the result.
    check(fixed(5)(-5), counting(n));
    check((nearest(2) + 1)(-1), tabulate(n, [&](int i) { return std::min(i + 1, n - 1) + 1; }));
    check((2 * fixed + 1)(-n), Ints(n, -13));
    check(nearest.index(0)(-2), counting<std::int64_t>(n, -2));
    check(periodic.index(0)(-2),
          tabulate<std::int64_t>(n, [&](int i) { return wrapped(i - 2, n); }));
  });
}

TEST_P(Shifts, MixRulesByFaceWhileUpdatingInPlace) {
  constexpr int nx = 35, ny = 5;
  Field<int, 2> u(device(), {nx, ny}, Boundary::periodic());
  u.set_boundary(1, Side::low, Boundary::mirror());
  u.set_boundary(1, Side::high, Boundary::fixed(3));
  Ints host = counting(nx * ny);
  u.write(host);
  Program([&] { u = u(1, 0) + 2 * u(-1, -2) - u(2, 1); }, options()).run(3);

  const auto at = [&](int x, int y) {
    return y >= ny ? 3 : host[mirrored(y, ny) * nx + wrapped(x, nx)];
  };
  for (int step = 0; step < 3; ++step) {
    host = tabulate(host.size(), [&](int i) {
      const int x = i % nx, y = i / nx;
      return at(x + 1, y) + 2 * at(x - 1, y - 2) - at(x + 2, y + 1);
    });
  }
  EXPECT_EQ(u.read(), host);
}

TEST_P(Shifts, OfAViewReachIntoItsParentAndWriteNoTail) {
  constexpr int nx = 19, ny = 4;  // the interior is 17 wide and starts at offset 1
  Field<int, 2> u(device(), {nx, ny}), faces(device(), {nx - 1, ny - 2});
  Ints host = tabulate(nx * ny, [](int i) { return i * i % 23; });
  u.write(host);
  faces.write(tabulate(faces.size(), [](int i) { return i * i; }));
  auto inner = u.view({1, 1}, {nx - 1, ny - 1});
  const auto left = faces.view({0, 0}, {nx - 2, ny - 2});
  const auto update = [&] {
    inner = inner(-1, 0) + inner(0, 1) + (left(1, 0) - left) + 100 * cast<int>(inner.index(0));
  };
  Program(update, options()).run(3);

  for (int step = 0; step < 3; ++step) {
    host = tabulate(host.size(), [&](int i) {
      const int x = i % nx - 1, y = i / nx - 1;
      if (x < 0 || x >= nx - 2 || y < 0 || y >= ny - 2) return host[i];
      return host[i - 1] + host[i + nx] + 2 * (y * (nx - 1) + x) + 1 + 100 * x;
    });
  }
  EXPECT_EQ(u.read(), host);
}

}  // namespace
}  // namespace heddle::test
