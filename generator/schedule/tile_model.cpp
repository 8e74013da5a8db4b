#include "generator/schedule/tile_model.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "elements/fail.hpp"
#include "generator/graph/costs.hpp"
#include "generator/lower/tiles/tile_kernel.hpp"
#include "generator/schedule/sweep_model.hpp"
#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {
namespace {

/// Beyond this, building the kernel takes longer than it is likely to save.
constexpr double max_tiled_operations = 3000;
constexpr std::int64_t max_march = 1 << 20;

bool is_gpu(const Target& target) { return target.architecture == Architecture::gpu; }
double real(std::int64_t value) { return static_cast<double>(value); }
std::int64_t round_down(std::int64_t value, std::int64_t unit) { return value / unit * unit; }
int pinned_or(int pinned, int otherwise) { return pinned > 0 ? pinned : otherwise; }
double patch_of(const TileShape& shape) { return shape.width * shape.rows; }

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
      if (result.value >= 0)
        written_ +=
            size_of(result.target.placement.type) * real(cells_in(result.box)) / real(work_.cells);
    }
    for (const Cascade::Level& level : cascade.levels) {
      accesses_ += real(std::ssize(level.reads) + std::ssize(level.values));
      std::int64_t dense_values = 0;
      for (const Cascade::Part& part : level.parts) {
        if (!part.guard) dense_values += std::ssize(part.values);
        if (!level.is_load) note(part);
      }
      widest_level_ = std::max(widest_level_, dense_values);
    }
  }

  std::vector<RatedTile> rate() {
    if (work_.operations_per_cell + guarded_terms_ / 4 > max_tiled_operations &&
        options_.tile_depth == 0)
      return {};
    is_gpu(target_) ? try_gpu_tiles() : try_cpu_tiles();
    std::ranges::stable_sort(rated_, {}, &RatedTile::cycles_per_step);
    return std::move(rated_);
  }

 private:
  using Choices = std::vector<int>;
  static Choices unless_pinned(int pinned, Choices choices) {
    return pinned > 0 ? Choices{pinned} : choices;
  }

  void note(const Cascade::Part& part) {
    const Formula& formula = cascade_.formula;
    live_words_ = std::max(live_words_, most_live_words(formula, part.terms));
    guarded_terms_ += real(std::ssize(part.guarded_terms));
    if (part.guard && !(cascade_.is_rare(part) && (rank() == 2 || !is_gpu(target_)))) ++guards_;
    for (const TermId term : part.terms) {
      if (formula[term].op == Op::read && formula.access(term).moves_along(0)) ++direct_reads_;
    }
  }

  int rank() const { return cascade_.domain.rank; }
  double launches() const { return launch_cycles(target_) * (cascade_.totals.empty() ? 1 : 2); }
  double bytes_read() const { return work_.bytes_per_cell - written_; }
  int levels() const { return static_cast<int>(cascade_.levels.size()); }
  std::int64_t items_abreast() const { return gpu::schedulers * target_.wavefront; }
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
  void try_marches(Tiles& tiles, std::int64_t groups_a_unit, Callback<double()> cycles,
                   RatedTile& best) const {
    const std::int64_t planes = cascade_.domain[cascade_.stream_axis()];
    for (const int rounds : {1, 2, 3, 4, 6, 8, 12, 16}) {
      const std::int64_t groups = rounds * groups_a_unit * target_.compute_units;
      const std::int64_t runs = std::max(groups / (tiles.x.count * tiles.y.count), fewest_runs_);
      const auto march = static_cast<int>(std::min(ceil_div(planes, runs), max_march));
      tiles.shape.march = pinned_or(options_.march, march);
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
    const double read = bytes_read() * (cells + refetched * std::max(visited - cells, 0.0));
    return memory_cycles(read + written_ * cells, work_.bytes_per_cell * cells, target_);
  }

  double registers_needed(const Tiles& tiles, const TileCost& cost) const {
    const gpu::Pipeline& pipeline = pipeline_of(tiles);
    const double words_a_value = 4.0 / natural_width_;
    const double each_cell = words_a_value * (pipeline.registers_a_cell + real(widest_level_)) +
                             pipeline.registers_a_load * bytes_read() / 4;
    const double long_formulas =
        std::max(live_words_ - gpu::usual_live_words, 0) * std::min(patch_of(tiles.shape), 2.0);
    return real(cost.registers) + pipeline.spare_registers + patch_of(tiles.shape) * each_cell +
           long_formulas;
  }

  std::int64_t registers_allowed(std::int64_t items) const {
    const std::int64_t share = target_.unit_registers / round_up(items, items_abreast());
    return std::clamp(round_down(share, gpu::granule), gpu::granule, gpu::max_registers);
  }

  /// How many groups a unit holds at once, if each of their items takes so many registers.
  std::int64_t resident_groups(std::int64_t items, std::int64_t registers,
                               std::int64_t local_bytes) const {
    const std::int64_t fitting_items =
        round_down(target_.unit_registers / round_up(registers, gpu::granule), items_abreast());
    const std::int64_t groups =
        std::min({fitting_items / items, target_.unit_items / items,
                  target_.unit_local_bytes / (local_bytes + gpu::reserved_local_bytes)});
    return std::clamp<std::int64_t>(groups, 1, target_.unit_groups);
  }

  /// One turn of a tile's loop. Groups issue one after another, and resident ones wait together.
  struct GpuTurn {
    std::int64_t items, resident_groups;
    double issue_cycles, latency_cycles;
  };

  GpuTurn gpu_turn(const Tiles& tiles) const {
    const gpu::Pipeline& pipeline = pipeline_of(tiles);
    const TileCost cost = gpu_tile_cost(tiles);
    const std::int64_t items =
        round_up(std::int64_t{tiles.shape.items_x} * tiles.shape.items_y, target_.wavefront);
    const double needed = registers_needed(tiles, cost), allowed = real(registers_allowed(items));
    const std::int64_t taken = std::llround(std::min(needed, allowed));
    const std::int64_t resident = resident_groups(items, taken, cost.local_bytes);

    const double spill_factor = 1 + pipeline.spill_cost * std::max(needed / allowed - 1, 0.0);
    const double each_cell = work_.cost_per_cell + gpu::instructions_a_level * levels() +
                             gpu::instructions_a_direct_read * direct_reads_;
    const double instructions =
        spill_factor *
        (patch_of(tiles.shape) * each_cell + real(cost.exchanged_words) +
         (gpu::instructions_a_row + gpu::instructions_a_guard * guards_) * tiles.shape.rows +
         gpu::instructions_a_turn);
    const double words = real(cost.exchanged_words) * (resident > 1 ? 1 : pipeline.lone_group_cost);
    const double waits = pipeline.instruction_latency * instructions +
                         pipeline.barrier_latency * tiles.timing.phase_count;
    const double issue = real(items) * (instructions + words) / gpu::lanes_per_cycle;
    return {items, resident, issue, std::max(waits, pipeline.memory_latency)};
  }

  double gpu_cycles(const Tiles& tiles, const GpuTurn& turn) const {
    const gpu::Pipeline& pipeline = pipeline_of(tiles);
    const std::int64_t each_unit = ceil_div(tiles.groups(), target_.compute_units);
    const double rounds = real(ceil_div(each_unit, turn.resident_groups));
    const double all_groups = turn.issue_cycles * real(each_unit) + turn.latency_cycles * rounds;
    const double group_cost = turn.items > gpu::small_group ? pipeline.large_group_cost : 1;
    const double row_bytes = real(tiles.x.size) * gpu::vector_bytes / natural_width_;
    const double traffic =
        traffic_cycles(tiles, pipeline.refetched) * (1 + pipeline.row_bytes / row_bytes);
    const double busy = overlapped(all_groups * turns(tiles) * group_cost, traffic);
    return launches() + busy * (1 + pipeline.edge_delay / rounds);
  }

  void try_gpu_tile(const TileShape& shape, RatedTile& best) const {
    if (!tile_problem(cascade_, shape, target_).empty()) return;
    Tiles tiles(cascade_, shape, target_);
    const GpuTurn turn = gpu_turn(tiles);
    const auto cycles = [&] { return gpu_cycles(tiles, turn); };
    try_marches(tiles, turn.resident_groups, cycles, best);
    if (&pipeline_of(tiles) != &gpu::one_warp) return;
    // So many of these fit on a unit that a small field's runs would be mostly halo.
    for (std::int64_t fewer = gpu::schedulers; fewer < turn.resident_groups; fewer *= 2)
      try_marches(tiles, fewer, cycles, best);
  }

  /// At most `most` of a group's `items`; 0 if no number will do.
  int items_along_x(int most, int items, int width) const {
    const int fewest = fitted(0, std::min(most, items), width, width);
    // A few idle items cost less than losing the shuffles.
    return fewest > most / 2 && most <= items && can_shuffle(target_, most) ? most : fewest;
  }

  Choices phase_counts() const {
    if (rank() == 1) return {levels()};
    // With two phases, each keeps to its own half of local memory, at addresses that are constant.
    return is_deep() ? Choices{2, levels()} : Choices{1, 2, levels()};
  }

  /// Rates the best way to lay out so many items, each of which takes `width` x `rows` cells.
  void try_gpu_group(int width, int rows, int items) {
    std::set<std::pair<int, int>> layouts;
    for (const int most_x : rank() == 3 ? Choices{8, 12, 16, 24, 32, 64} : Choices{items}) {
      const int x = pinned_or(options_.group[0], items_along_x(most_x, items, width));
      if (x == 0) continue;
      const int most_y = std::max(items / x, 1);
      const int y = rank() < 3 ? 1 : pinned_or(options_.group[1], fitted(1, most_y, rows, 1));
      if (y > 0) layouts.emplace(x, y);
    }
    TileShape shape{.depth = cascade_.steps,
                    .width = width,
                    .rows = rows,
                    .passes_inputs = cascade_.passes_inputs ? 1 : 0};
    shape.has_inner_loop = rank() == 2 ? 1 : 0;
    if (rank() > 1) shape.unroll = gpu::planes_unrolled;
    if (rank() > 1) shape.prefetch = is_deep() ? gpu::planes_unrolled - 1 : 1;
    RatedTile best;
    for (const auto& layout : layouts) {
      std::tie(shape.items_x, shape.items_y) = layout;
      for (const int phases : phase_counts()) {
        shape.phases = phases;
        try_gpu_tile(shape, best);
      }
    }
    if (best.cycles_per_step > 0) rated_.push_back(best);
  }

  void try_gpu_tiles() {
    Choices widths{natural_width_}, group_sizes{128, 256, 384, 512};
    const bool may_be_one_warp = rank() == 2 && can_shuffle(target_, cuda_warp_size);
    if (may_be_one_warp) group_sizes.push_back(cuda_warp_size);
    for (int& items : group_sizes)
      items = static_cast<int>(std::min<std::int64_t>(items, target_.max_chosen_group()));
    // Half the width leaves registers for more steps, and gives a small field more items.
    if ((is_deep() || may_be_one_warp || rank() == 3) && natural_width_ > 1)
      widths.push_back(natural_width_ / 2);
    if (natural_width_ > 2 && (live_words_ > gpu::usual_live_words || widest_level_ > 2))
      widths.push_back(1);
    for (const int width : unless_pinned(options_.vector_width, widths)) {
      for (const int rows : rank() == 3 ? unless_pinned(options_.rows, {1, 2, 3, 4}) : Choices{1}) {
        for (const int items : group_sizes) try_gpu_group(width, rows, items);
      }
    }
  }

  double cpu_row_cycles(const Tiles& tiles) const {
    const bool fits_cache = cpu_tile_cost(tiles).local_bytes <= cpu::cache_bytes;
    const double vector = (fits_cache ? 1 : cpu::cache_miss_cost) *
                          (work_.cost_per_cell + accesses_ + direct_reads_ + guards_) /
                          cpu::instructions_per_cycle;
    return tiles.shape.items_x * vector + cpu::level_start_cycles * levels() +
           cpu::row_start_cycles;
  }

  double cpu_cycles(const Tiles& tiles, double row_cycles) const {
    // Levels need fewer rows the later they come.
    const double rows = real(tiles.y.size + tiles.y.stride) / 2;
    const double each_unit = real(ceil_div(tiles.groups(), target_.compute_units));
    const double busy = each_unit * turns(tiles) * rows * row_cycles + traffic_cycles(tiles, 1);
    return launches() + (1 + cpu::last_core_delay / each_unit) * busy;
  }

  void try_cpu_tile(const TileShape& shape) {
    if (!tile_problem(cascade_, shape, target_).empty()) return;
    Tiles tiles(cascade_, shape, target_);
    const double row_cycles = cpu_row_cycles(tiles);
    const auto cycles = [&] { return cpu_cycles(tiles, row_cycles); };
    try_marches(tiles, 1, cycles, rated_.emplace_back());
  }

  void try_cpu_tiles() {
    TileShape shape{.depth = cascade_.steps,
                    .phases = levels(),
                    .passes_inputs = cascade_.passes_inputs ? 1 : 0};
    shape.width = pinned_or(options_.vector_width, natural_width_);
    std::set<int> vectors, rows;
    for (const int most : {8, 16, 32, 64, 128, 256, 512})
      vectors.insert(pinned_or(options_.group[0], fitted(0, most, shape.width, shape.width)));
    for (const int most : {8, 12, 16, 24, 32, 48, 64, 96, 128})
      rows.insert(rank() < 3 ? 1 : pinned_or(options_.rows, fitted(1, most, 1, 1)));
    for (const int x : vectors) {
      for (const int y : rows) {
        std::tie(shape.items_x, shape.rows) = std::pair(x, y);
        if (x > 0 && y > 0) try_cpu_tile(shape);
      }
    }
  }

  const Cascade& cascade_;
  const Options& options_;
  const Target& target_;
  KernelWork work_;
  int natural_width_;
  double written_ = 0;       // bytes a cell
  double accesses_ = 0;      // of values, for a cell
  double direct_reads_ = 0;  // of memory, with no load ahead
  double guards_ = 0;        // that every turn tests
  double guarded_terms_ = 0;
  int live_words_ = 0;
  std::int64_t widest_level_ = 1;
  std::int64_t fewest_runs_ = 1;
  std::vector<RatedTile> rated_;
};

}  // namespace

int natural_tile_width(const Cascade& cascade, const Target& target) {
  int bytes = 1;
  for (const Cascade::Level& level : cascade.levels) {
    for (const Cascade::Part& part : level.parts) {
      for (const TermId term : part.terms) {
        const Term& read = cascade.formula[term];
        if (read.op != Op::read) continue;
        const Access& access = cascade.formula.access(term);
        if (access.grid == nullptr || access.moves_along(0))
          bytes = std::max(bytes, size_of(read.type));
      }
    }
    for (const int value : level.values)
      bytes = std::max(bytes, size_of(cascade.formula[cascade.values[value].bits].type));
  }
  return is_gpu(target) ? std::min(gpu::vector_bytes / bytes, 4)
                        : std::min(cpu::vector_bytes / bytes, 16);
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

}  // namespace heddle::detail
