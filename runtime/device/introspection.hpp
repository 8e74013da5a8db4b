// What tests need to see of a device, and to pretend about one.
#pragma once

#include <heddle/runtime/device.hpp>

#include "generator/target.hpp"

namespace heddle::detail {

struct Statistics {
  std::int64_t builds = 0;     // from source
  std::int64_t disk_hits = 0;  // loaded from the disk cache instead
  std::int64_t launches = 0;
  std::int64_t transfers = 0;
  std::int64_t allocated_bytes = 0;  // held now, spare buffers included
};
Statistics statistics(const Device& device);

/// The same hardware as a separate device, with its own queue and empty memory caches, and with
/// a target that `adjust` may change: a GPU's schedules on a CPU, say, or no double.
Device reopen(const Device& device, Callback<void(Target&)> adjust);

}  // namespace heddle::detail
