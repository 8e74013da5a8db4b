// All ranks take the same branches and rounds.
#include "job.hpp"
#include "runtime/control/nested_control.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

TEST(Controls, AgreeWithPlainLoops) {
  for (int seed = 1; seed < (is_full_run() ? 12 : 2); ++seed) {
    SCOPED_TRACE(seed);
    NestedControl(distributed(), seed).compare();
  }
}

TEST(Controls, ALoopThatDoesNotEndThrowsOnEveryRank) {
  const Device device = distributed();
  Array<int> u(device, 24);
  repeat_until(3, [&] {
    u += 1;
    return max(u) < 0;
  });
  EXPECT_TRUE(throws_with([&] { device.wait(); }, "3 rounds"));
  EXPECT_EQ(sum(u).get(), 72);
}

TEST(Controls, ALoopEndsOnEveryRankOnceACheckHasFailedOnOne) {
  const Device device = distributed();
  Array<int> u(device, 24);
  Scalar<int> divisor(device, 0);
  repeat_until(1'000'000'000, [&] {
    u = 1 / (cast<int>(u.index(0)) + divisor);
    return divisor > 0;
  });
  EXPECT_TRUE(throws_with([&] { device.wait(); }, "division by zero"));
}

}  // namespace
}  // namespace heddle::test
