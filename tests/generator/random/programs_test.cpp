// Random programs must agree with the interpreter, bit for bit.
//
// Each seed is one program, and belongs to one of the tests here. HEDDLE_RANDOM_FIRST and
// HEDDLE_RANDOM_COUNT choose the seeds. A count of 1 also prints the program before it runs.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "support/device.hpp"
#include "support/full.hpp"
#include "trial.hpp"

namespace heddle::oracle {
namespace {

class RandomPrograms : public testing::Test {
 protected:
  static void TearDownTestSuite() {
    fmt::print("{} of {} random programs agree with the interpreter\n", agreed, tried);
  }

  static const std::vector<Machine>& usual_machines() {
    static const std::vector<Machine> machines = machines_for(test::device());
    return machines;
  }

  /// Runs the seeds that leave one of these remainders when divided by 16.
  static void check(Family family, Manner manner, std::initializer_list<int> remainders,
                    const std::vector<Machine>& machines = usual_machines()) {
    const std::uint64_t first = setting("HEDDLE_RANDOM_FIRST", 0);
    const std::uint64_t count = setting("HEDDLE_RANDOM_COUNT", test::is_full_run() ? 64 : 16);
    int changed = 0, lively = 0, programs = 0, scheduled = 0;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
      if (std::ranges::count(remainders, static_cast<int>(seed % 16)) == 0) continue;
      const Outcome outcome = run_trial(seed, family, manner, machines, count == 1);
      ++tried;
      agreed += outcome.failure.empty() ? 1 : 0;
      changed += outcome.changed_fields;
      lively += outcome.lively_fields;
      ++programs;
      scheduled += outcome.has_own_schedule ? 1 : 0;
      EXPECT_TRUE(outcome.failure.empty()) << "seed " << seed << ": " << outcome.failure;
    }
    if (programs >= 10 && (family == Family::stencils || family == Family::streams)) {
      EXPECT_GT(scheduled, programs / 2);
    }
    // Agreeing on nothing but zeros and NaN would prove little.
    if (changed >= 10) {
      EXPECT_GT(lively, changed / 2);
    }
  }

 private:
  static inline int tried = 0, agreed = 0;
};

TEST_F(RandomPrograms, WholeFields) { check(Family::fields, Manner::in_program, {0, 1, 2, 3, 4}); }
TEST_F(RandomPrograms, WholeFieldsAtOnce) { check(Family::fields, Manner::at_once, {5}); }
TEST_F(RandomPrograms, WholeFieldsAsPipelines) {
  SKIP_ON_OCLGRIND();
  SKIP_IF_LOOPS_ARE_CUT();
  check(Family::fields, Manner::in_program, {0, 6}, pipelines_for(test::device()));
}
TEST_F(RandomPrograms, TimeTiles) {
  SKIP_ON_LLVMPIPE("loses the sign of zero, and its compiler crashes on seed 29");
  check(Family::stencils, Manner::in_program, {12, 13, 14});
}
TEST_F(RandomPrograms, InPlace) { check(Family::streams, Manner::in_program, {15}); }
TEST_F(RandomPrograms, Items) { check(Family::items, Manner::in_program, {6, 7}); }
TEST_F(RandomPrograms, ItemsAtOnce) { check(Family::items, Manner::at_once, {8}); }
TEST_F(RandomPrograms, Groups) { check(Family::groups, Manner::in_program, {9, 10}); }
TEST_F(RandomPrograms, GroupsAtOnce) { check(Family::groups, Manner::at_once, {11}); }

// Each of these has a barrier in a branch or loop, and went wrong on PoCL in a way of its own.
TEST_F(RandomPrograms, WithBarriersInControlFlow) {
  if (setting("HEDDLE_RANDOM_COUNT", 0) > 0) GTEST_SKIP() << "other seeds were asked for";
  SKIP_UNLESS_FULL();
  const auto check_seed = [](std::uint64_t seed, Family family,
                             Manner manner = Manner::in_program) {
    EXPECT_EQ(run_trial(seed, family, manner, usual_machines(), false).failure, "")
        << "seed " << seed;
  };
  for (const int seed : {618, 953, 1578, 1865, 2665, 2778, 7017}) check_seed(seed, Family::groups);
  for (const int seed : {347, 2971}) check_seed(seed, Family::groups, Manner::at_once);
  for (const int seed : {109, 3084}) check_seed(seed, Family::stencils);
}

}  // namespace
}  // namespace heddle::oracle
