// The counts of steps that a checkpoint keeps for a Program.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace heddle::detail {

class ProgramState;

inline constexpr std::int64_t max_step_count = std::int64_t{1} << 52;

/// Its own, and then that of each Program that it calls, directly or not, by first call.
std::vector<std::int64_t> step_counts(ProgramState& program);
void set_step_counts(ProgramState& program, std::span<const std::int64_t> counts);

}  // namespace heddle::detail
