// How a kernel will meet the device, found by following one wavefront through its indices.
#pragma once

#include "generator/ir/kernel.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

struct KernelAnalysis {
  std::string summary;
  std::int64_t local_bytes = 0;
  /// As far as items and local memory decide it.
  std::int64_t resident_groups = 0;
  /// Touched by a wavefront in one pass through the kernel, and the fewest that hold those bytes.
  std::int64_t cache_lines = 0;
  std::int64_t fewest_cache_lines = 0;
  /// How many times as long the worst access to local memory takes for its conflicts.
  int bank_conflicts = 1;
  std::vector<std::string> notes;
};

KernelAnalysis analyse(const Kernel& kernel, const Target& target);

}  // namespace heddle::detail
