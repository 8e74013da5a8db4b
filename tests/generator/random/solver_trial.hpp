// One random solver, run on the device and in the interpreter.
#pragma once

#include <set>

#include "trial.hpp"

namespace heddle::oracle {

/// The schedule that a solver is drawn for, and that its device is made to favour.
enum class Aim : std::uint8_t { time_tiles, tiles_in_a_step, stored_values, computed_again };

/// What a solver turned out to get.
enum class Trait : std::uint8_t {
  time_tiles,
  tiled_items,
  tiled_points,
  repaired_points,
  tiled_reduction,
  tiled_parts,
  direct_inputs,
  gathered_steps,
  tiles_in_a_step,
  stored_values,
  computed_again,
  inlined_calls
};

struct SolverOutcome : Outcome {
  std::set<Trait> traits;
  std::string source;  // of its longest pass
};

/// A GPU's and a CPU's schedules, with the prices that lead small fields to the aim.
std::vector<Machine> machines_for(const Device& device, Aim aim);

/// On a device that runs nothing, it is only planned. `verbose` is as for `run_trial`. With
/// `points_get`, it has points, and runs only if it has that trait.
SolverOutcome run_solver_trial(std::uint64_t seed, Aim aim, std::span<const Machine> machines,
                               bool verbose, std::optional<Trait> points_get = {});

}  // namespace heddle::oracle
