// Which of several devices is likely to be the fastest.
#pragma once

#include "runtime/backends/backend.hpp"

namespace heddle::detail {

struct Candidate {
  DeviceInfo info;
  Hardware hardware;
};

/// The place of the best, and of the first among equals. There must be at least one.
std::size_t best_candidate(std::span<const Candidate> candidates);

}  // namespace heddle::detail
