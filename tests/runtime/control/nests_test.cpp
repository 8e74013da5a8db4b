#include "runtime/control/nested_control.hpp"
#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

void compare_nests(int first, int end) {
  const std::array<Options, 4> options = {
      {{}, {.tile_depth = 1}, {.tile_depth = 3}, {.checked = true}}};
  for (int seed = first; seed < end; ++seed) {
    SCOPED_TRACE(seed);
    NestedControl(device(), seed, options[seed % 7 % options.size()]).compare();
  }
}

TEST(NestedControls, AgreeWithPlainLoops) { compare_nests(0, 3); }

class ManyNests : public ::testing::TestWithParam<int> {};
TEST_P(ManyNests, AgreeWithPlainLoops) {
  SKIP_UNLESS_FULL();
  compare_nests(3 + 10 * GetParam(), 13 + 10 * GetParam());
}
INSTANTIATE_TEST_SUITE_P(, ManyNests, ::testing::Range(0, 12));

}  // namespace
}  // namespace heddle::test
