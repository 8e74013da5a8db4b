// A reference to an element stores, and a copy of one is a value.
#include <heddle/heddle.hpp>

#include "support/device.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;
using Int2 = Vec<int, 2>;

struct Body {
  int mass;
  Int2 place;
};
HEDDLE_STRUCT(Body, mass, place);

constexpr auto bump = [](auto&& x) { x += 1; };

Expr<int> doubled(const Expr<int>& x) { return 2 * x; }

TEST(References, StoreAndCopiesDoNot) {
  Array<int> a(device(), Ints{10, 20}), b(device(), 2), c(device(), 2), d(device(), 2);
  for_each(2, [&](Index i) {
    auto copy = a[i];
    const auto& before = a[i];
    auto&& e = a[i];
    auto&& same = a.at(i);
    e += 1;
    same = same + 1;
    bump(a[i]);
    bump(e);
    bump(copy);
    b[i] = e;
    c[i] = copy;
    d[i] = before;
  });
  EXPECT_EQ(a.read(), (Ints{14, 24}));
  EXPECT_EQ(b.read(), (Ints{14, 24}));
  EXPECT_EQ(c.read(), (Ints{11, 21}));
  EXPECT_EQ(d.read(), (Ints{10, 20}));
}

TEST(References, SeeTheirOwnStoresInBranchesAndLoops) {
  Array<int> a(device(), Ints{1, 2}), seen(device(), 2);
  for_each(2, [&](Index i) {
    auto&& e = a[i];
    auto&& total = seen[i];
    for_(0, 3, [&](Index) {
      total += e;
      e = doubled(e);
    });
    if_(e > 10, [&] { ++e; });
    std::swap(e, total);
  });
  EXPECT_EQ(a.read(), (Ints{7, 14}));
  EXPECT_EQ(seen.read(), (Ints{8, 17}));
}

TEST(References, ReachLocalAndPrivateArrays) {
  Array<int> out(device(), 2);
  for_each_group(1, 2, [&](Index, Index item) {
    LocalArray<int> tile(2);
    PrivateArray<int> own(2);
    auto&& mine = tile[item];
    mine = cast<int>(item) * 10;
    bump(own[item]);
    barrier();
    const auto& theirs = tile[1 - item];
    barrier();
    mine = theirs + own[item];
    out[item] = mine;
  });
  EXPECT_EQ(out.read(), (Ints{11, 1}));
}

TEST(References, ReachMembersAndComponents) {
  for (const Storage storage : {Storage::interleaved, Storage::by_component}) {
    Array<Body> bodies(device(), std::vector<Body>{{1, {10, 20}}}, {}, storage);
    for_each(1, [&](Index i) {
      auto&& body = bodies[i];
      auto copy = bodies[i];
      bump(copy.place[0]);
      body.place = {body.place[1], body.place[0]};
      bump(body.mass);
      bump(bodies[i].mass);
      bump(bodies[i].place);
      auto&& y = bodies[i].place[1];
      y *= 2;
      body.mass += y + copy.place[0];
    });
    EXPECT_EQ(bodies.read()[0].place, (Int2{21, 22}));
    EXPECT_EQ(bodies.read()[0].mass, 36);
  }
}

template <class X>
concept Bumps = requires(X&& x) { x += 1; };
static_assert(!Bumps<decltype(std::declval<const Array<int>&>()[0])>);
static_assert(!Bumps<decltype(std::declval<const Array<Int2>&>()[0])>);
static_assert(!Bumps<decltype(std::declval<const Array<Int2>&>()[0][1])>);
static_assert(Bumps<decltype(std::declval<Array<Int2>&>()[0][1])>);

}  // namespace
}  // namespace heddle::test
