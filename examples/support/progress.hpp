#pragma once

#include <chrono>
#include <cstdint>
#include <heddle/heddle.hpp>

namespace example {

// Runs `steps` steps of `program` with a progress bar on stderr, and returns the time they took.
// Where stderr is no terminal, it prints a plain line every few seconds instead.
std::chrono::duration<double> run_with_progress(heddle::Device& device, heddle::Program& program,
                                                std::int64_t steps);

}  // namespace example
