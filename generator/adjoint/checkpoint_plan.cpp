#include "generator/adjoint/checkpoint_plan.hpp"

#include <algorithm>
#include <cmath>

namespace heddle::detail::autodiff {
namespace {

/// The most blocks that so many checkpoints serve, if none is advanced over more often than that.
double blocks_served(std::int64_t checkpoints, std::int64_t passes) {
  double blocks = passes < 0 ? 0 : 1;
  const auto [few, many] = std::minmax(checkpoints, passes);
  for (std::int64_t k = 1; k <= few; ++k)
    blocks = blocks * static_cast<double>(many + k) / static_cast<double>(k);
  return blocks;
}

std::int64_t passes_for(std::int64_t blocks, std::int64_t checkpoints) {
  if (checkpoints == 1) return blocks - 1;
  std::int64_t passes = 0;
  while (blocks_served(checkpoints, passes) < static_cast<double>(blocks)) ++passes;
  return passes;
}

}  // namespace

std::int64_t CheckpointPlan::first_step_of(std::int64_t number) const {
  return std::max<std::int64_t>(steps - (blocks() - number) * block, 0);
}

std::int64_t CheckpointPlan::repeated_steps() const {
  if (blocks() <= 1) return 0;
  const std::int64_t passes = passes_for(blocks(), checkpoints);
  const double advances = static_cast<double>(passes) * static_cast<double>(blocks()) -
                          blocks_served(checkpoints + 1, passes - 1);
  // The first block is short, and is advanced over most often.
  const double steps_advanced = advances * static_cast<double>(block) -
                                static_cast<double>(passes * (blocks() * block - steps));
  return static_cast<std::int64_t>(std::min(steps_advanced, 1e18));
}

std::int64_t blocks_to_advance(std::int64_t blocks, std::int64_t checkpoints) {
  const std::int64_t passes = passes_for(blocks, checkpoints);
  const auto most_in_first_part = static_cast<std::int64_t>(blocks_served(checkpoints, passes - 1));
  const auto least_in_rest = static_cast<std::int64_t>(blocks_served(checkpoints - 1, passes - 1));
  return std::min(most_in_first_part, blocks - least_in_rest);
}

double RunMemory::bytes_for(const CheckpointPlan& plan) const {
  if (plan.blocks() <= 1) return tape_bytes(plan.steps);
  return tape_bytes(plan.block) + static_cast<double>(plan.checkpoints) * checkpoint_bytes +
         end_bytes;
}

double RunMemory::least_bytes(std::int64_t steps) const {
  return std::min(tape_bytes(steps), bytes_for({steps, 1, 1}));
}

std::optional<CheckpointPlan> RunMemory::plan_within(double bytes, std::int64_t steps) const {
  if (tape_bytes(steps) <= bytes) return CheckpointPlan{steps, std::max<std::int64_t>(steps, 1)};
  std::optional<CheckpointPlan> best;
  for (std::int64_t block = 1; block < steps; block += 1 + block / 64) {
    CheckpointPlan plan{steps, block};
    const double room = std::floor((bytes - bytes_for(plan)) / std::max(checkpoint_bytes, 1.0));
    if (room < 1) break;
    plan.checkpoints =
        static_cast<std::int64_t>(std::min(room, static_cast<double>(plan.blocks() - 1)));
    if (!best || plan.repeated_steps() < best->repeated_steps()) best = plan;
  }
  return best;
}

}  // namespace heddle::detail::autodiff
