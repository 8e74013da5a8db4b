#include "runtime/algorithms/launch_shape.hpp"

#include <algorithm>

#include "runtime/device/device_state.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail::algorithms {

const Target& common_target(const Device& device) {
  const DeviceState& state = state_of(device);
  return state.ranks ? state.ranks->target : state.target();
}

bool prefers_tiles(const Device& device) {
  constexpr std::int64_t needed_local_bytes = 32 << 10;
  const Target& target = common_target(device);
  return target.architecture == Architecture::gpu && target.max_group_size >= wide_group &&
         target.max_group_extents[0] >= wide_group &&
         target.local_memory_bytes >= needed_local_bytes;
}

std::int64_t compute_units(const Device& device) {
  return std::max(common_target(device).compute_units, 1);
}

std::int64_t walkers(const Device& device, std::int64_t count) {
  constexpr std::int64_t worth_a_thread = 1 << 14;
  return std::clamp<std::int64_t>(count / worth_a_thread, 1, compute_units(device));
}

}  // namespace heddle::detail::algorithms
