#include "runtime/device/device_choice.hpp"

#include <algorithm>
#include <tuple>

namespace heddle::detail {
namespace {

/// A GPU before a CPU, and one with its own memory before one that shares the host's.
auto class_of(const Candidate& device) {
  const bool is_gpu = device.info.kind == DeviceKind::gpu;
  return std::tuple(device.info.kind, is_gpu && device.hardware.is_integrated);
}

}  // namespace

std::size_t best_candidate(std::span<const Candidate> candidates) {
  // Each vendor of GPUs means something else by a compute unit, so other figures choose the vendor.
  const Candidate& leader = *std::ranges::min_element(candidates, {}, [](const Candidate& each) {
    return std::tuple(class_of(each), !each.info.has_double, -each.info.memory_bytes);
  });
  const auto best = std::ranges::min_element(candidates, {}, [&](const Candidate& each) {
    const bool is_gpu = each.info.kind == DeviceKind::gpu;
    // CUDA launches faster.
    return std::tuple(class_of(each), is_gpu && each.hardware.vendor != leader.hardware.vendor,
                      -each.info.compute_units, each.info.dialect != Dialect::cuda);
  });
  return static_cast<std::size_t>(best - candidates.begin());
}

}  // namespace heddle::detail
