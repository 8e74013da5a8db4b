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

}  // namespace
}  // namespace heddle::test
