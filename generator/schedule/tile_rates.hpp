// Rates for one compute unit. They are ratios of the hardware's parts, which differ far less
// between devices than their sizes do; the figures were fitted to an NVIDIA H200 and an AMD EPYC.
#pragma once

#include <cstdint>

namespace heddle::detail {

namespace gpu {
inline constexpr double bytes_per_cycle = 15, cached_bytes_per_cycle = 25, lanes_per_cycle = 128;
inline constexpr double launch_cycles = 8000;
inline constexpr double instructions_a_level = 0.5;  // for a cell, beside its formula's own
inline constexpr double instructions_a_row = 10, instructions_a_turn = 15;
inline constexpr double instructions_a_guard = 3, instructions_a_direct_read = 4;
inline constexpr int usual_live_words = 8;  // for which the spare registers allow
inline constexpr int vector_bytes = 16, small_group = 128, planes_unrolled = 4;
inline constexpr std::int64_t max_registers = 255, granule = 8;  // in which an item gets them
inline constexpr std::int64_t reserved_local_bytes = 1024;       // for each group
/// A unit's registers are divided between its schedulers, and a wavefront lies with one of them.
inline constexpr std::int64_t schedulers = 4;

/// What a turn of a tile's loop was measured to cost.
struct Pipeline {
  /// Beside the planes that an item keeps: outright, for each cell of its patch, and for each word
  /// that it loads there.
  double spare_registers, registers_a_cell = 2, registers_a_load = 0;
  double spill_cost = 100;  // for needing twice the registers that there are
  double instruction_latency, barrier_latency, memory_latency;
  double refetched;             // the share of the halo that the cache does not supply
  double row_bytes = 0;         // what each row of a tile wastes at its ends
  double edge_delay = 0;        // in rounds: tiles at an edge are slower, and the last round waits
  double large_group_cost = 1;  // beyond a small group, items wait longer for each other
  double lone_group_cost = 1;   // of local memory, if no other group on the unit works meanwhile
};
/// One load in flight, in 1D and in a small 2D field.
inline constexpr Pipeline shallow{.spare_registers = 36,
                                  .instruction_latency = 2,
                                  .barrier_latency = 50,
                                  .memory_latency = 500,
                                  .refetched = 0.3,
                                  .edge_delay = 0.5,
                                  .lone_group_cost = 2};
/// Three loads in flight in a loop of four planes: the registers come round to their places, so no
/// move between them waits for a load. Only the rows of a 2D field leave the registers for it.
inline constexpr Pipeline deep{.spare_registers = 55,
                               .instruction_latency = 0.7,
                               .barrier_latency = 8,
                               .memory_latency = 200,
                               .refetched = 0.8,
                               .large_group_cost = 1.2,
                               .lone_group_cost = 2};
/// A 2D tile of one warp, which shuffles and has neither local memory nor barriers.
inline constexpr Pipeline one_warp{.spare_registers = 26,
                                   .instruction_latency = 0.7,
                                   .barrier_latency = 0,
                                   .memory_latency = 200,
                                   .refetched = 0.8};
/// A 3D field: one loop body, whose loads keep their place a plane ahead.
inline constexpr Pipeline solid{.spare_registers = 26,
                                .registers_a_cell = 0,
                                .registers_a_load = 3,
                                .spill_cost = 3,
                                .instruction_latency = 1.2,
                                .barrier_latency = 50,
                                .memory_latency = 200,
                                .refetched = 0.1,
                                .row_bytes = 80};
/// With fewer, a tile's run is too short to repay filling the deep pipeline.
inline constexpr std::int64_t min_deep_cells_a_unit = 12000;
/// Only the runs that touch neither end of a rank's box can work while its halos travel.
inline constexpr std::int64_t fewest_runs_between_halos = 6;
}  // namespace gpu

namespace cpu {
inline constexpr double bytes_per_cycle = 3, cached_bytes_per_cycle = 16, lanes_per_cycle = 16;
inline constexpr double launch_cycles = 50000, row_start_cycles = 400, level_start_cycles = 30;
inline constexpr double last_core_delay = 0.15;  // in tiles: cores do not start or run alike
inline constexpr int vector_bytes = 64, instructions_per_cycle = 2, cache_miss_cost = 2;
inline constexpr std::int64_t cache_bytes = std::int64_t{640} << 10;
}  // namespace cpu

}  // namespace heddle::detail
