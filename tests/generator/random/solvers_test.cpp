// Random solvers must agree with the interpreter, bit for bit, in each of the schedules that only
// large fields get by themselves. Seeds are chosen as for the random programs.
#include <gtest/gtest.h>

#include "runtime/device/device_state.hpp"
#include "solver_trial.hpp"
#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::oracle {
namespace {

/// For some traits, the least share of the solvers that must have it, in per cent.
using LeastShares = std::map<Trait, std::uint64_t>;

void check_solvers(const Device& device, Aim aim, std::uint64_t usual_count,
                   const LeastShares& least, std::optional<Trait> points_get = {}) {
  std::vector<Machine> machines = machines_for(device, aim);
  if (points_get == Trait::repaired_points)
    std::erase_if(machines, [](const Machine& each) { return each.schedules != "gpu"; });
  const std::uint64_t first = setting("HEDDLE_RANDOM_FIRST", 0);
  const std::uint64_t count =
      setting("HEDDLE_RANDOM_COUNT", usual_count * (test::is_full_run() ? 8 : 1));
  std::map<Trait, std::uint64_t> counts;
  int changed = 0, lively = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const SolverOutcome outcome = run_solver_trial(seed, aim, machines, count == 1, points_get);
    EXPECT_TRUE(outcome.failure.empty()) << "seed " << seed << ": " << outcome.failure;
    for (const Trait trait : outcome.traits) ++counts[trait];
    changed += outcome.changed_fields;
    lively += outcome.lively_fields;
  }
  // Agreeing on nothing, or on nothing but zeros and NaN, would prove little.
  if (first == 0 && count >= usual_count && state_of(device).backend().can_run()) {
    EXPECT_GT(lively, changed / 2);
  }
  if (count < 40) return;
  for (const auto& [trait, share] : least)
    EXPECT_GE(100 * counts[trait], share * count) << "trait " << static_cast<int>(trait);
}

TEST(RandomSolvers, InTimeTiles) {
  SKIP_ON_LLVMPIPE("loses the sign of zero");
  check_solvers(test::device(), Aim::time_tiles, 6,
                {{Trait::time_tiles, 35}, {Trait::gathered_steps, 4}});
}

TEST(RandomSolvers, WithPointsInTimeTiles) {
  SKIP_ON_LLVMPIPE("loses the sign of zero");
  check_solvers(test::device(), Aim::time_tiles, 8, {{Trait::tiled_points, 6}},
                Trait::tiled_points);
  check_solvers(test::device(), Aim::tiles_in_a_step, 2, {}, Trait::tiles_in_a_step);
}

TEST(RandomSolvers, WithPointsRepaired) {
  SKIP_ON_LLVMPIPE("loses the sign of zero");
  check_solvers(test::device(), Aim::time_tiles, 45, {{Trait::repaired_points, 2}},
                Trait::repaired_points);
}

TEST(RandomSolvers, InTilesWithinAStep) {
  SKIP_ON_LLVMPIPE("loses the sign of zero");
  check_solvers(test::device(), Aim::tiles_in_a_step, 2, {{Trait::tiles_in_a_step, 60}});
}

TEST(RandomSolvers, WithSharedValuesStored) {
  check_solvers(test::device(), Aim::stored_values, 3, {{Trait::stored_values, 50}});
}

TEST(RandomSolvers, WithSharedValuesComputedAgain) {
  check_solvers(test::device(), Aim::computed_again, 3, {{Trait::computed_again, 50}});
}

// With HEDDLE_VERIFY=1 this also checks every form of many more, for little.
TEST(RandomSolvers, GetTheSchedulesThatTheyAreDrawnFor) {
  for (const Dialect dialect : {Dialect::opencl, Dialect::cuda}) {
    const Device offline = Device::offline(DeviceKind::gpu, dialect);
    check_solvers(offline, Aim::time_tiles, 100,
                  {{Trait::time_tiles, 35},
                   {Trait::tiled_items, 20},
                   {Trait::tiled_reduction, 7},
                   {Trait::tiled_parts, 10},
                   {Trait::direct_inputs, 3},
                   {Trait::inlined_calls, 10}});
    check_solvers(offline, Aim::tiles_in_a_step, 40, {{Trait::tiles_in_a_step, 60}});
    check_solvers(offline, Aim::stored_values, 40, {{Trait::stored_values, 50}});
    check_solvers(offline, Aim::computed_again, 40, {{Trait::computed_again, 50}});
  }
}

}  // namespace
}  // namespace heddle::oracle
