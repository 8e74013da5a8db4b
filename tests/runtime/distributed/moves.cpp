// Solvers on a distributed device are moved as on any other.
#include "job.hpp"
#include "runtime/objects/solvers.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

template <class Make>
void expect_to_live_in_a_vector(const Device& on) {
  std::vector<Tracked<Make>> all;
  for (const int k : {1, 2, 3}) all.emplace_back(Recipe{on, k == 3 ? 23 : 16, 10 * k, k});
  for (auto& each : all) EXPECT_TRUE(each.steps_on());
  all.erase(all.begin());
  std::swap(all[0], all[1]);
  all[0] = Tracked<Make>({on, 16, 40, 4});
  for (auto& each : all) EXPECT_TRUE(each.steps_on());
}

TEST(Moves, KeepSolversWhole) {
  SKIP_UNLESS_FULL();
  const Device on = distributed();
  expect_to_live_in_a_vector<Plain>(on);
  expect_to_live_in_a_vector<OfVectors<Storage::by_component>>(on);
  expect_to_live_in_a_vector<RuleWithoutProgram>(on);
}

TEST(Moves, TakeTheValuesOfAFaceAlong) {
  const Device on = distributed();
  Array<int> face(on, Ints(8, 1)), other(on, Ints(8, 2));
  Field<int, 2> u(on, {8, 8}, Boundary::fixed(face));
  const Program shift([&] { u = u(0, 8); }), grow([&] { other += 1; });
  shift.run();
  face = std::move(other);
  grow.run();
  shift.run();
  EXPECT_EQ(u.read(), Ints(64, 3));
  u.reset(u.clone());
  EXPECT_TRUE(throws_with([&] { shift.run(); }, "reset()", "moves.cpp"));
}

TEST(CheckedCalls, CoverCalleesOnRanks) {
  const Device on = distributed();
  Array<float> u(on, 16);
  const Program inner([&] { u = sqrt(cast<float>(u.index(0)) - 1); });
  const Program outer([&] { inner.run(); }, {.check_nan = true});
  const auto run_checked = [&] {
    outer.run();
    u.read();
  };
  EXPECT_TRUE(throws_with(run_checked, "NaN"));
  inner.run();
  EXPECT_EQ(u.read()[5], 2);
  EXPECT_EQ(inner.steps_run(), 2);
}

}  // namespace
}  // namespace heddle::test
