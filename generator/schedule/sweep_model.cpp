#include "generator/schedule/sweep_model.hpp"

#include <algorithm>
#include <cmath>

#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {
namespace {

/// More copies than this would take longer to build than a small field can repay.
constexpr double max_price = 2000;
/// Only a value over more fields than a kernel takes is worth as much.
constexpr double price_without_room = 1e8;

double cost_a_cycle(const Target& target) {
  return (target.architecture == Architecture::gpu ? gpu::lanes_per_cycle : cpu::lanes_per_cycle) *
         target.compute_units;
}

}  // namespace

double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

double launch_cycles(const Target& target) {
  return (target.architecture == Architecture::gpu ? gpu::launch_cycles : cpu::launch_cycles) *
         target.launch_time;
}

double memory_cycles(double bytes, double resident_bytes, const Target& target) {
  const bool is_cached = resident_bytes < static_cast<double>(target.cache_bytes) / 2;
  const double rate = target.architecture == Architecture::gpu
                          ? (is_cached ? gpu::cached_bytes_per_cycle : gpu::bytes_per_cycle)
                          : (is_cached ? cpu::cached_bytes_per_cycle : cpu::bytes_per_cycle);
  return target.memory_time * bytes / (rate * target.compute_units);
}

double cycles_of_sweep(const KernelWork& work, const Target& target) {
  const auto cells = static_cast<double>(work.cells);
  const double bytes = work.bytes_per_cell * cells;
  return launch_cycles(target) + overlapped(cells * (work.cost_per_cell + 2) / cost_a_cycle(target),
                                            memory_cycles(bytes, bytes, target));
}

double price_of_storing(const Shape& shape, Type type, const Target& target) {
  if (!target.has_room_for_scratch) return price_without_room;
  // It is written and read, and then some of its inputs are read again.
  constexpr double passes = 3.5;
  const auto cells = static_cast<double>(shape.cells());
  const double bytes = passes * size_of(type) * cells;
  const double cycles = launch_cycles(target) + memory_cycles(bytes, bytes, target);
  return std::min(cycles * cost_a_cycle(target) / cells, max_price);
}

}  // namespace heddle::detail
