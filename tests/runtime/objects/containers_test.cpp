// Solvers live in containers as any value does.
#include <algorithm>
#include <map>

#include "runtime/device/introspection.hpp"
#include "runtime/objects/solvers.hpp"
#include "support/device.hpp"

namespace heddle::test {
namespace {

/// Solvers 1 and 2 differ only in their rules and values, 3 in its shape, and 4 in its device.
Recipe recipe(int k) {
  static const Device other = detail::reopen(device(), [](auto&) {});
  return {k == 4 ? other : device(), k == 3 ? 7 : 4, 10 * k, k};
}

template <class Solver>
class Solvers : public ::testing::Test {};
using Makes = ::testing::Types<Plain, ProgramFirst, WithViews, OfVectors<Storage::interleaved>,
                               OfVectors<Storage::by_component>, OnlyFields, RuleWithoutProgram>;
TYPED_TEST_SUITE(Solvers, Makes, );

TYPED_TEST(Solvers, AreReplacedByAssignment) {
  using Solver = Tracked<TypeParam>;
  Solver s(recipe(1));
  for (const int k : {2, 1, 3, 4, 2}) {
    EXPECT_TRUE(s.steps_on());
    s = Solver(recipe(k));
  }
  Solver b(recipe(1));
  EXPECT_TRUE(b.steps_on());
  s = std::move(b);
  EXPECT_TRUE(s.steps_on());
  b = Solver(recipe(2));
  Solver& same = s;
  s = std::move(same);
  Solver old = std::exchange(s, Solver(recipe(3)));
  std::swap(old, b);
  std::swap(s, s);
  for (Solver* each : {&s, &b, &old}) EXPECT_TRUE(each->steps_on());
  EXPECT_EQ((Ints{s.recipe.start, b.recipe.start, old.recipe.start}), (Ints{3, 1, 2}));
}

TYPED_TEST(Solvers, LiveInContainers) {
  using Solver = Tracked<TypeParam>;
  std::vector<Solver> all;
  const auto step_all = [&] {
    Ints order;
    for (Solver& each : all) {
      EXPECT_TRUE(each.steps_on());
      order.push_back(each.recipe.start);
    }
    return order;
  };
  for (const int k : {1, 2, 3, 4}) all.push_back(Solver(recipe(k)));
  all.erase(all.begin());
  EXPECT_EQ(step_all(), (Ints{2, 3, 4}));
  all.insert(all.begin() + 1, Solver(recipe(1)));
  std::rotate(all.begin(), all.begin() + 1, all.end());
  EXPECT_EQ(step_all(), (Ints{1, 3, 4, 2}));
  std::ranges::sort(all, {}, [](const Solver& each) { return each.recipe.start; });
  EXPECT_EQ(step_all(), (Ints{1, 2, 3, 4}));

  std::optional<Solver> kept(std::in_place, recipe(1));
  kept = std::move(all[1]);
  all.erase(all.begin(), all.begin() + 1);  // which moves from the hole
  all.erase(all.begin());
  std::map<int, Solver> by_key;
  for (const int k : {1, 2}) by_key.insert_or_assign(0, Solver(recipe(k)));
  EXPECT_EQ(step_all(), (Ints{3, 4}));
  EXPECT_TRUE(kept->steps_on());
  EXPECT_TRUE(by_key.at(0).steps_on());
}

struct Clock {
  explicit Clock(int tick) : time(device()), dt(device(), tick), step([&] { time += dt; }) {}
  Scalar<int> time, dt;
  Program step;
};

TEST(SolversOfScalars, MoveAndAreNotCopied) {
  static_assert(!std::is_copy_constructible_v<Clock> && !std::is_copy_assignable_v<Clock>);
  static_assert(!std::is_constructible_v<Clock, Clock&> && !std::is_copy_assignable_v<Plain>);
  static_assert(std::is_nothrow_move_constructible_v<WithViews>);
  std::vector<Clock> clocks;
  for (const int tick : {1, 2, 3}) clocks.emplace_back(tick);
  clocks.erase(clocks.begin());
  clocks[1].dt = 5;
  for (const Clock& clock : clocks) clock.step.run(2);
  EXPECT_EQ(clocks[0].time.get(), 4);
  EXPECT_EQ(clocks[1].time.get(), 10);
}

}  // namespace
}  // namespace heddle::test
