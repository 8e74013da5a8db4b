// One random program, run on the device and in the interpreter.
#pragma once

#include "mirror.hpp"
#include "world.hpp"

namespace heddle::oracle {

/// The device with a GPU's schedules, and with a CPU's.
std::vector<Machine> machines_for(const Device& device);

/// The device with the kernels of an FPGA.
std::vector<Machine> pipelines_for(const Device& device);

struct Outcome {
  /// Empty if the two agree. Otherwise it has all that is needed to find out why.
  std::string failure;
  /// The fields that the program changed, and those that then held varied, finite values.
  int changed_fields = 0;
  int lively_fields = 0;
  /// It ran in time tiles or in place.
  bool has_own_schedule = false;
};

/// Counts the changed and the lively fields into the outcome.
void measure_variety(const World& world, Interpreter& before, Interpreter& after, Outcome& outcome);

enum class Manner : std::uint8_t { in_program, at_once };

/// With `verbose`, the program is printed before it runs, which helps if it crashes.
Outcome run_trial(std::uint64_t seed, Family family, Manner manner,
                  std::span<const Machine> machines, bool verbose);

/// The text of that program, which does not run.
std::string source_of_trial(std::uint64_t seed, Family family, std::span<const Machine> machines);

/// A number from the environment.
std::uint64_t setting(const char* name, std::uint64_t usual);

}  // namespace heddle::oracle
