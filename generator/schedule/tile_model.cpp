#include "generator/schedule/tile_model.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "elements/fail.hpp"
#include "generator/cuda_limits.hpp"
#include "generator/lower/tiles/tile_kernel.hpp"
#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {
namespace {

/// Beyond this, building the kernel takes longer than it is likely to save.
constexpr double max_operations = 3000;

bool is_gpu(const Target& target) { return target.architecture == Architecture::gpu; }
double real(std::int64_t value) { return static_cast<double>(value); }

/// Two kinds of work that mostly hide each other.
double overlapped(double a, double b) { return std::sqrt(std::hypot(a * a, b * b)); }

double memory_cycles(double bytes, double resident_bytes, const Target& target) {
  const bool is_cached = resident_bytes < real(target.cache_bytes) / 2;
  const double rate = is_gpu(target)
                          ? (is_cached ? gpu::cached_bytes_per_cycle : gpu::bytes_per_cycle)
                          : (is_cached ? cpu::cached_bytes_per_cycle : cpu::bytes_per_cycle);
  return bytes / (rate * target.compute_units);
}

class Model {
 public:
  Model(const Cascade& cascade, const Context& context)
      : cascade_(cascade),
        options_(context.options),
        target_(context.target),
        work_(cascade.work()),
        natural_width_(natural_tile_width(cascade, target_)) {
    if (is_gpu(target_) && context.rim[cascade.stream_axis()] > 0)
      fewest_runs_ = gpu::fewest_runs_between_halos;
    for (const Cascade::Result& result : cascade.results) {
      if (result.value >= 0) written_ += result.target.bytes_per_cell(cascade.domain);
    }
    for (const Cascade::Level& level : cascade.levels) {
      accesses_ += real(std::ssize(level.reads) + std::ssize(level.values));
      widest_level_ = std::max(widest_level_, std::ssize(level.values));
    }
  }

  std::vector<RatedTile> rate() {
    if (work_.operations_per_cell > max_operations && options_.tile_depth == 0) return {};
    is_gpu(target_) ? try_gpu_tiles() : try_cpu_tiles();
    std::ranges::stable_sort(rated_, {}, &RatedTile::cycles_per_step);
    return std::move(rated_);
  }

 private:
  using Choices = std::vector<int>;
  static Choices unless_pinned(int pinned, Choices choices) {
    return pinned > 0 ? Choices{pinned} : choices;
  }

  int rank() const { return cascade_.domain.rank; }
  bool is_deep() const {
    return rank() == 2 && work_.cells >= gpu::min_deep_cells_a_unit * target_.compute_units;
  }
  const gpu::Pipeline& pipeline_of(const Tiles& tiles) const {
    if (rank() == 3) return gpu::solid;
    if (rank() == 2 && tiles.shuffles) return gpu::one_warp;
    return is_deep() ? gpu::deep : gpu::shallow;
  }

  /// The fewest items that cover the axis with as many tiles as `most` items do; 0 if none can.
  int fitted(int axis, int most, int cells_each, int unit) const {
    const TileAxis widest(cascade_, axis, std::int64_t{most} * cells_each, unit);
    if (!widest.is_possible()) return 0;
    const std::int64_t halo = widest.halo_before + widest.halo_after;
    const std::int64_t own = ceil_div(widest.extent - (widest.wraps ? 0 : halo), widest.count);
    return static_cast<int>(ceil_div(own + halo, cells_each));
  }

  /// Tries numbers of runs that fill the device a whole number of times.
  void try_marches(Tiles& tiles, std::int64_t groups_at_once, Callback<double()> cycles,
                   RatedTile& best) const {
    const std::int64_t planes = cascade_.domain[cascade_.stream_axis()];
    for (const int rounds : {1, 2, 3, 4, 6, 8, 12, 16}) {
      const std::int64_t runs = std::max<std::int64_t>(
          rounds * groups_at_once / (tiles.x.count * tiles.y.count), fewest_runs_);
      tiles.shape.march =
          options_.march > 0
              ? options_.march
              : static_cast<int>(std::min<std::int64_t>(ceil_div(planes, runs), 1 << 20));
      const double each = cycles() / cascade_.steps;
      if (best.cycles_per_step == 0 || each < best.cycles_per_step) best = {tiles.shape, each};
    }
  }

  double turns(const Tiles& tiles) const {
    return real(tiles.shape.march + tiles.timing.last - tiles.timing.first);
  }

  /// `refetched` is the share of the halo that the cache does not supply.
  double traffic_cycles(const Tiles& tiles, double refetched) const {
    const double cells = real(work_.cells),
                 visited = real(tiles.groups() * tiles.x.size * tiles.y.size) * turns(tiles);
    const double read =
        (work_.bytes_per_cell - written_) * (cells + refetched * std::max(visited - cells, 0.0));
    return memory_cycles(read + written_ * cells, work_.bytes_per_cell * cells, target_);
  }

  struct Occupancy {
    std::int64_t resident_groups = 1;
    double spilled = 0;  // as a share of the registers that an item can have
  };

  Occupancy occupancy_of(const gpu::Pipeline& pipeline, const TileCost& cost, double patch,
                         std::int64_t items) const {
    const double words_a_cell = 4.0 / natural_width_;
    const double needed =
        real(cost.registers) + pipeline.spare_registers +
        patch * (words_a_cell * (pipeline.registers_a_cell + real(widest_level_)) +
                 pipeline.registers_a_load * (work_.bytes_per_cell - written_) / 4);
    const std::int64_t row_of_wavefronts = gpu::schedulers * target_.wavefront;
    const std::int64_t most = std::clamp<std::int64_t>(
        target_.unit_registers / round_up(items, row_of_wavefronts) / 8 * 8, 8, gpu::max_registers);
    const std::int64_t taken = round_up(std::min<std::int64_t>(std::llround(needed), most), 8);
    const std::int64_t fitting_items =
        target_.unit_registers / taken / row_of_wavefronts * row_of_wavefronts;
    const std::int64_t groups = std::min(std::min(fitting_items, target_.unit_items) / items,
                                         target_.unit_local_bytes / (cost.local_bytes + 1024));
    return {std::clamp<std::int64_t>(groups, 1, target_.unit_groups),
            std::max(needed / real(most) - 1, 0.0)};
  }

  void try_gpu_tile(TileShape shape, RatedTile& best) const {
    if (!tile_problem(cascade_, shape, target_).empty()) return;
    Tiles tiles(cascade_, shape, target_);
    const gpu::Pipeline& pipeline = pipeline_of(tiles);
    const TileCost cost = gpu_tile_cost(tiles);
    const double patch = shape.width * shape.rows;
    const std::int64_t items =
        round_up(std::int64_t{shape.items_x} * shape.items_y, target_.wavefront);
    const Occupancy occupancy = occupancy_of(pipeline, cost, patch, items);
    const std::int64_t resident = occupancy.resident_groups;
    const double instructions =
        (1 + pipeline.spill_cost * occupancy.spilled) *
        (patch * (work_.operations_per_cell + real(std::ssize(cascade_.levels)) / 2) +
         real(cost.exchanged_words) + 10.0 * shape.rows + 15);
    const double words = real(cost.exchanged_words) * (resident > 1 ? 1 : pipeline.lone_group_cost);
    const double issue = real(items) * (instructions + words) / gpu::lanes_per_cycle;
    const double row_bytes = real(tiles.x.size) * 16 / natural_width_;
    const double latency = std::max(pipeline.instruction_latency * instructions +
                                        pipeline.barrier_latency * tiles.timing.phase_count,
                                    pipeline.memory_latency);
    const auto cycles = [&] {
      const std::int64_t each_unit = ceil_div(tiles.groups(), target_.compute_units);
      const double rounds = real(ceil_div(each_unit, resident));
      const double compute = (issue * real(each_unit) + latency * rounds) * turns(tiles) *
                             (items > 128 ? pipeline.large_group_cost : 1);
      const double traffic =
          traffic_cycles(tiles, pipeline.refetched) * (1 + pipeline.row_bytes / row_bytes);
      return gpu::launch_cycles + overlapped(compute, traffic) * (1 + pipeline.edge_delay / rounds);
    };
    try_marches(tiles, resident * target_.compute_units, cycles, best);
    if (&pipeline != &gpu::one_warp) return;
    // So many of these fit on a unit that a small field's runs would be mostly halo.
    for (std::int64_t fewer = gpu::schedulers; fewer < resident; fewer *= 2)
      try_marches(tiles, fewer * target_.compute_units, cycles, best);
  }

  void try_gpu_group(TileShape shape, int items) {
    RatedTile best;
    std::set<std::pair<int, int>> groups;
    for (const int most_x : rank() == 3 ? Choices{8, 12, 16, 24, 32, 64} : Choices{items}) {
      const int fewest_x = fitted(0, std::min(most_x, items), shape.width, shape.width);
      // A few idle items cost less than losing the shuffles.
      const bool rounds_up =
          fewest_x > most_x / 2 && most_x <= items && can_shuffle(target_, most_x);
      const int x = options_.group[0] > 0 ? options_.group[0] : rounds_up ? most_x : fewest_x;
      if (x == 0) continue;
      const int y = rank() < 3              ? 1
                    : options_.group[1] > 0 ? options_.group[1]
                                            : fitted(1, std::max(items / x, 1), shape.rows, 1);
      if (y > 0) groups.emplace(x, y);
    }
    const int levels = static_cast<int>(cascade_.levels.size());
    // With two phases, each keeps to its own half of local memory, at addresses that are constant.
    const Choices phase_counts = rank() == 1 ? Choices{levels}
                                 : is_deep() ? Choices{2, levels}
                                             : Choices{1, 2, levels};
    for (const auto& [x, y] : groups) {
      shape.items_x = x;
      shape.items_y = y;
      for (const int phases : phase_counts) {
        shape.phases = phases;
        try_gpu_tile(shape, best);
      }
    }
    if (best.cycles_per_step > 0) rated_.push_back(best);
  }

  void try_gpu_tiles() {
    Choices widths{natural_width_};
    Choices group_sizes{128, 256, 384, 512};
    const bool may_be_one_warp = rank() == 2 && can_shuffle(target_, cuda_warp_size);
    if (may_be_one_warp) group_sizes.push_back(cuda_warp_size);
    // Half the width leaves registers for more steps, and gives a small field more items.
    if ((is_deep() || may_be_one_warp || rank() == 3) && natural_width_ > 1)
      widths.push_back(natural_width_ / 2);
    for (const int width : unless_pinned(options_.vector_width, widths)) {
      for (const int rows : rank() == 3 ? unless_pinned(options_.rows, {1, 2, 3, 4}) : Choices{1}) {
        for (const int items : group_sizes) {
          try_gpu_group(
              {.depth = cascade_.steps,
               .width = width,
               .rows = rows,
               .unroll = rank() == 1 ? 1 : 4,
               .prefetch = rank() == 1 ? 0
                           : is_deep() ? 3
                                       : 1},
              static_cast<int>(std::min<std::int64_t>(items, target_.max_chosen_group())));
        }
      }
    }
  }

  void try_cpu_tile(const TileShape& shape) {
    if (!tile_problem(cascade_, shape, target_).empty()) return;
    Tiles tiles(cascade_, shape, target_);
    const double spill = cpu_tile_cost(tiles).local_bytes > cpu::cache_bytes ? 2 : 1;
    const double vector = spill * (work_.operations_per_cell / 2 + 0.5 * accesses_);
    const double row =
        shape.items_x * vector + 30 * real(std::ssize(cascade_.levels)) + cpu::row_start_cycles;
    // Levels need fewer rows the later they come.
    const double rows = real(tiles.y.size + tiles.y.stride) / 2;
    const auto cycles = [&] {
      const double each_unit = real(ceil_div(tiles.groups(), target_.compute_units));
      // Cores do not all start at once, nor run equally fast.
      const double imbalance = 1 + 0.15 / each_unit;
      return cpu::launch_cycles +
             imbalance * (each_unit * turns(tiles) * rows * row + traffic_cycles(tiles, 1));
    };
    RatedTile best;
    try_marches(tiles, target_.compute_units, cycles, best);
    rated_.push_back(best);
  }

  void try_cpu_tiles() {
    const int width = options_.vector_width > 0 ? options_.vector_width : natural_width_;
    std::set<std::pair<int, int>> sizes;
    for (const int most_x : {8, 16, 32, 64, 128, 256, 512}) {
      const int x = options_.group[0] > 0 ? options_.group[0] : fitted(0, most_x, width, width);
      for (const int most_y :
           rank() == 3 ? Choices{8, 12, 16, 24, 32, 48, 64, 96, 128} : Choices{1}) {
        const int y = rank() < 3 ? 1 : options_.rows > 0 ? options_.rows : fitted(1, most_y, 1, 1);
        if (x > 0 && y > 0) sizes.emplace(x, y);
      }
    }
    for (const auto& [x, y] : sizes) {
      try_cpu_tile({.depth = cascade_.steps,
                    .width = width,
                    .rows = y,
                    .items_x = x,
                    .phases = static_cast<int>(cascade_.levels.size())});
    }
  }

  const Cascade& cascade_;
  const Options& options_;
  const Target& target_;
  KernelWork work_;
  int natural_width_;
  double written_ = 0;   // bytes a cell
  double accesses_ = 0;  // of values, for a cell
  std::int64_t widest_level_ = 1;
  std::int64_t fewest_runs_ = 1;
  std::vector<RatedTile> rated_;
};

}  // namespace

int natural_tile_width(const Cascade& cascade, const Target& target) {
  int bytes = 1;
  for (const Cascade::Level& level : cascade.levels) {
    for (const TermId term : level.terms) {
      const Term& read = cascade.formula[term];
      if (read.op != Op::read) continue;
      const Grid* grid = cascade.formula.access(term).grid;
      if (grid == nullptr || grid->shape.rank > 0) bytes = std::max(bytes, size_of(read.type));
    }
    for (const int value : level.values)
      bytes = std::max(bytes, size_of(cascade.formula[cascade.values[value].bits].type));
  }
  return is_gpu(target) ? std::min(16 / bytes, 4) : std::min(64 / bytes, 16);
}

std::vector<RatedTile> rate_tiles(const Cascade& cascade, const Context& context) {
  return cascade.levels.empty() ? std::vector<RatedTile>{} : Model(cascade, context).rate();
}

std::string tile_problem(const Cascade& cascade, const TileShape& shape, const Target& target) {
  const std::int64_t items = std::int64_t{shape.items_x} * shape.items_y;
  const std::int64_t most_items = std::min(target.max_chosen_group(), target.max_group_extents[0]);
  if (is_gpu(target) && items > most_items) {
    return fmt::format("a group of {} work-items is too large: the device allows {}", items,
                       most_items);
  }
  constexpr int max_patch = 128;
  if (is_gpu(target) && shape.rows > max_patch / shape.width) {
    return fmt::format("an item would take {} x {} cells, and the limit is {}", shape.width,
                       shape.rows, max_patch);
  }
  const Tiles tiles(cascade, shape, target);
  for (const TileAxis* axis : {&tiles.x, &tiles.y}) {
    if (axis->is_possible()) continue;
    return fmt::format(
        "a tile of {} cells along {} is no larger than the halo of {} that {} steps need",
        axis->size, axis == &tiles.x ? 'x' : 'y', axis->halo_before + axis->halo_after,
        cascade.steps);
  }
  const TileCost cost = is_gpu(target) ? gpu_tile_cost(tiles) : cpu_tile_cost(tiles);
  if (cost.local_bytes > target.local_memory_bytes) {
    return fmt::format("a tile of {} steps takes {} bytes of local memory, and the device has {}",
                       cascade.steps, cost.local_bytes, target.local_memory_bytes);
  }
  return "";
}

double cycles_of_sweeps(std::span<const KernelWork> kernels, const Target& target) {
  double cycles = 0;
  for (const KernelWork& kernel : kernels) {
    const double cells = real(kernel.cells), bytes = kernel.bytes_per_cell * cells;
    const double lanes = is_gpu(target) ? gpu::lanes_per_cycle : 16;
    const double compute =
        cells * (kernel.operations_per_cell + 2) / (lanes * target.compute_units);
    cycles += (is_gpu(target) ? gpu::launch_cycles : cpu::launch_cycles) +
              overlapped(compute, memory_cycles(bytes, bytes, target));
  }
  return cycles;
}

}  // namespace heddle::detail
