// Rates for one compute unit. They are ratios of the hardware's parts, which differ far less
// between devices than their sizes do; the figures were fitted to an NVIDIA H200 and an AMD EPYC.
#pragma once

#include <cstdint>

namespace heddle::detail::gpu {

inline constexpr double bytes_per_cycle = 15, cached_bytes_per_cycle = 25, lanes_per_cycle = 128;
inline constexpr double launch_cycles = 8000;
inline constexpr int vector_bytes = 16, planes_unrolled = 4;
inline constexpr std::int64_t max_registers = 255, granule = 8;  // in which an item gets them
inline constexpr std::int64_t reserved_local_bytes = 1024;       // for each group
/// A unit's registers are divided between its schedulers, and a wavefront lies with one of them.
inline constexpr std::int64_t schedulers = 4;
/// With fewer, a 2D tile's run is too short to repay loading three rows ahead.
inline constexpr std::int64_t min_deep_cells_a_unit = 12000;

/// For points, set by hand. A large tile tests a mark for its cells and stalls at each cube, though
/// only once for so many cells.
inline constexpr double mark_cycles = 0.06, cube_cycles = 14000, cells_a_stall = 4000;
/// A small one waits for memory in each turn, and its cells cost more than their arithmetic.
inline constexpr double repair_turn_cycles = 1200, repair_cell_cycles = 0.8;
inline constexpr int repair_rows = 2;

/// The rates of tiles, which `heddle-fit` prints from timings; `gpu_tile_model.cpp` shows what each
/// multiplies.
struct TileRates {
#define HEDDLE_RATE(name, value) double name = value;
#include "generator/schedule/fitted_rates.def"
#undef HEDDLE_RATE
};

}  // namespace heddle::detail::gpu

namespace heddle::detail::cpu {

inline constexpr double bytes_per_cycle = 3, cached_bytes_per_cycle = 16, lanes_per_cycle = 32;
inline constexpr double launch_cycles = 50000, row_start_cycles = 400, level_start_cycles = 30;
inline constexpr double last_core_delay = 0.15;  // in tiles: cores do not start or run alike
inline constexpr int vector_bytes = 64, instructions_per_cycle = 2, cache_miss_cost = 2;
inline constexpr std::int64_t cache_bytes = std::int64_t{640} << 10;

}  // namespace heddle::detail::cpu
