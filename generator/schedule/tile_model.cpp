#include "generator/schedule/tile_model.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "generator/schedule/gpu_tile_model.hpp"
#include "generator/schedule/repairs.hpp"
#include "generator/schedule/sweep_model.hpp"
#include "generator/transform/unroll.hpp"

namespace heddle::detail {
namespace {

/// Beyond this, building the kernel takes longer than it is likely to save.
constexpr double max_tiled_operations = 3000;
/// Of a loop's body. More would crowd the cache of instructions.
constexpr double max_unrolled_cost = 2400;
/// A compiler that is held to a limit finds some registers to spare.
constexpr double register_squeeze = 1.08;

bool is_gpu(const Target& target) { return target.architecture == Architecture::gpu; }
double real(std::int64_t value) { return static_cast<double>(value); }
int pinned_or(int pinned, int otherwise) { return pinned > 0 ? pinned : otherwise; }

using Choices = std::vector<int>;
Choices unless_pinned(int pinned, Choices choices) {
  return pinned > 0 ? Choices{pinned} : choices;
}

class TileSearch {
 public:
  TileSearch(const Cascade& cascade, const Context& context, Variants variants)
      : cascade_(cascade),
        options_(context.options),
        target_(context.target),
        traits_(cascade, target_),
        keeps_every_variant_(variants == Variants::all) {}

  std::vector<RatedTile> rate() {
    const double size = traits_.work.operations_per_cell + traits_.guarded_terms / 4;
    if (size > max_tiled_operations && options_.tile_depth == 0) return {};
    is_gpu(target_) ? try_gpu_tiles() : try_cpu_tiles();
    if (keeps_every_variant_) rated_ = std::move(variants_);
    std::ranges::stable_sort(rated_, {}, &RatedTile::cycles_per_step);
    // A GPU's layouts have had their local memory only estimated.
    const auto can_run = [&](const RatedTile& tile) {
      return tile_problem(cascade_, tile.shape, target_).empty();
    };
    rated_.erase(rated_.begin(), std::ranges::find_if(rated_, can_run));
    return std::move(rated_);
  }

 private:
  int rank() const { return cascade_.domain.rank; }
  int levels() const { return static_cast<int>(cascade_.levels.size()); }
  /// In a loop of four rows, such a 2D field has three loads in flight.
  bool is_large() const {
    return rank() == 2 && traits_.work.cells >= gpu::min_deep_cells_a_unit * target_.compute_units;
  }
  TileShape shape_of(int width, int rows) const {
    return {.depth = cascade_.steps,
            .width = width,
            .rows = rows,
            .passes_inputs = cascade_.passes_inputs ? 1 : 0};
  }

  /// The fewest items that cover the axis with as many tiles as `most` items do; 0 if none can.
  int fitted(int axis, int most, int cells_each, int unit) const {
    const TileAxis widest(cascade_, axis, std::int64_t{most} * cells_each, unit);
    if (!widest.is_possible()) return 0;
    const std::int64_t halo = widest.halo_before + widest.halo_after;
    const std::int64_t own = ceil_div(widest.own.size() - (widest.wraps ? 0 : halo), widest.count);
    return static_cast<int>(ceil_div(own + halo, cells_each));
  }

  void offer(const TileShape& shape, double cycles, RatedTile& best) {
    const double each = cycles / cascade_.steps;
    if (best.cycles_per_step == 0 || each < best.cycles_per_step) best = {shape, each};
    if (keeps_every_variant_) variants_.push_back({shape, each});
  }

  /// Tries numbers of runs that fill the device a whole number of times, or that leave a small
  /// field's runs more than halo.
  void try_gpu_marches(GpuTileModel& model, std::int64_t resident, RatedTile& best) {
    const auto try_groups = [&](std::int64_t groups_a_unit) {
      const int march = pinned_or(options_.march, model.march_for(groups_a_unit));
      if (std::exchange(model.shape.march, march) != march)
        offer(model.shape, model.cycles(rates_), best);
    };
    model.shape.march = 0;
    model.shape.resident = target_.bounds_registers() ? static_cast<int>(resident) : 0;
    for (std::int64_t fewer = 1; fewer < resident; fewer *= 2) try_groups(fewer);
    for (const int rounds : {1, 2, 3, 4, 6, 8, 12}) try_groups(rounds * resident);
  }

  void try_gpu_loops(GpuTileModel model, RatedTile& best) {
    const double body = traits_.cost * model.shape.width * model.shape.rows;
    const bool has_edges =
        traits_.choices[2] + traits_.choices_in_every_lane + traits_.rare_guards > 0;
    const bool is_deep = model.shape.prefetch > 1;
    if (is_large() && !is_deep && 2 * gpu::planes_unrolled * body <= max_unrolled_cost) return;
    for (const int unroll : {gpu::planes_unrolled, 2, 1}) {
      if ((unroll > 1 && (rank() == 1 || unroll * body > max_unrolled_cost)) ||
          (is_large() && is_deep != (unroll == gpu::planes_unrolled)))
        continue;
      for (const int inner :
           rank() == 3 && has_edges ? Choices{0, 1} : Choices{rank() == 2 ? 1 : 0}) {
        model.shape.unroll = unroll;
        model.shape.has_inner_loop = inner;
        const double asked = model.registers_asked(rates_);
        const double least = target_.bounds_registers() ? asked / register_squeeze : asked;
        for (const auto resident :
             std::set{model.resident_groups(asked), model.resident_groups(least)})
          try_gpu_marches(model, resident, best);
      }
    }
  }

  /// What items exchange does not depend on how many there are.
  TileCost cost_of_layout(const Tiles& tiles) {
    const TileShape& shape = tiles.shape;
    const std::int64_t items = std::int64_t{shape.items_x} * shape.items_y;
    const auto [entry, is_new] = costs_.try_emplace(
        {shape.width, shape.rows, shape.phases, shape.prefetch, tiles.shuffles ? 1 : 0});
    if (is_new) entry->second = {gpu_tile_cost(tiles), items};
    TileCost cost = entry->second.first;
    cost.local_bytes = cost.local_bytes * items / entry->second.second;
    return cost;
  }

  /// At most `most` of a group's `items`; 0 if no number will do.
  int items_along_x(int most, int items, int width) const {
    const int fewest = fitted(0, std::min(most, items), width, width);
    // A few idle items cost less than losing the shuffles.
    return fewest > most / 2 && most <= items && can_shuffle(target_, most) ? most : fewest;
  }

  std::set<std::pair<int, int>> gpu_layouts(int width, int rows, int items) const {
    std::set<std::pair<int, int>> layouts;
    for (const int most_x : rank() == 3 ? Choices{8, 12, 16, 24, 32, 64} : Choices{items}) {
      const int x = pinned_or(options_.group[0], items_along_x(most_x, items, width));
      if (x == 0) continue;
      const int most_y = std::max(items / x, 1);
      const int y = rank() < 3 ? 1 : pinned_or(options_.group[1], fitted(1, most_y, rows, 1));
      if (y > 0) layouts.emplace(x, y);
    }
    return layouts;
  }

  /// Rates the best way to lay out so many items, each of which takes `width` x `rows` cells.
  void try_gpu_group(int width, int rows, int items) {
    TileShape shape = shape_of(width, rows);
    RatedTile best;
    for (const auto& layout : gpu_layouts(width, rows, items)) {
      std::tie(shape.items_x, shape.items_y) = layout;
      // With two phases, each keeps to its own half of local memory, at addresses that are
      // constant.
      for (const int phases : rank() == 1 ? std::set{levels()} : std::set{1, 2, levels()}) {
        for (const int prefetch : rank() == 1  ? Choices{0}
                                  : is_large() ? Choices{gpu::planes_unrolled - 1, 1}
                                               : Choices{1}) {
          shape.phases = phases;
          shape.prefetch = prefetch;
          const Tiles tiles(cascade_, shape, target_);
          if (!tiles.x.is_possible() || !tiles.y.is_possible() ||
              (tiles.timing.phase_count < phases && phases == 2 && levels() > 2))
            continue;
          const TileCost cost = cost_of_layout(tiles);
          if (cost.local_bytes <= target_.local_memory_bytes)
            try_gpu_loops({traits_, tiles, cost, target_}, best);
        }
      }
    }
    if (best.cycles_per_step > 0) rated_.push_back(best);
  }

  void try_gpu_tiles() {
    Choices widths, group_sizes{128, 256, 384, 512};
    if (rank() == 2 && can_shuffle(target_, cuda_warp_size)) group_sizes.push_back(cuda_warp_size);
    for (int& items : group_sizes)
      items = static_cast<int>(std::min<std::int64_t>(items, target_.max_chosen_group()));
    // A narrow vector leaves registers for more steps, and gives a small field more items.
    for (int width = traits_.natural_width; width >= (rank() == 1 ? traits_.natural_width : 1);
         width /= 2)
      widths.push_back(width);
    for (const int width : unless_pinned(options_.vector_width, widths)) {
      for (const int rows : rank() == 3 ? unless_pinned(options_.rows, {1, 2, 3, 4}) : Choices{1}) {
        const bool is_pinned = options_.vector_width > 0 || options_.rows > 0;
        const double body = width * rows * traits_.cost * (rank() == 1 ? 1 : 2);
        if (!is_pinned && width * rows > 1 && body > max_unrolled_cost) continue;
        for (const int items : group_sizes) try_gpu_group(width, rows, items);
      }
    }
  }

  double cpu_row_cycles(const Tiles& tiles) const {
    const bool fits_cache = cpu_tile_cost(tiles).local_bytes <= cpu::cache_bytes;
    const double instructions =
        traits_.work.cost_per_cell + traits_.value_accesses + traits_.direct_reads + traits_.guards;
    const double vector =
        (fits_cache ? 1 : cpu::cache_miss_cost) * instructions / cpu::instructions_per_cycle;
    return tiles.shape.items_x * vector + cpu::level_start_cycles * levels() +
           cpu::row_start_cycles;
  }

  double cpu_cycles(const Tiles& tiles, double row_cycles) const {
    const double turns = real(tiles.shape.march + tiles.timing.last - tiles.timing.first);
    const double cells = real(traits_.work.cells), bytes = traits_.work.bytes_per_cell;
    const double visited =
        std::max(real(tiles.groups() * tiles.x.size * tiles.y.size) * turns, cells);
    const double traffic =
        memory_cycles((bytes - traits_.written_bytes) * visited + traits_.written_bytes * cells,
                      bytes * cells, target_);
    // Levels need fewer rows the later they come.
    const double rows = real(tiles.y.size + tiles.y.stride) / 2;
    const double each_unit = real(ceil_div(tiles.groups(), target_.compute_units));
    const double busy = each_unit * turns * rows * row_cycles + traffic;
    return launch_cycles(target_) * (traits_.totals > 0 ? 2 : 1) +
           (1 + cpu::last_core_delay / each_unit) * busy;
  }

  void try_cpu_tile(const TileShape& shape) {
    if (!tile_problem(cascade_, shape, target_).empty()) return;
    Tiles tiles(cascade_, shape, target_);
    const double row_cycles = cpu_row_cycles(tiles);
    RatedTile& best = rated_.emplace_back();
    for (const int rounds : {1, 2, 3, 4, 6, 8, 12, 16}) {
      const std::int64_t runs = std::max<std::int64_t>(
          std::int64_t{rounds} * target_.compute_units / (tiles.x.count * tiles.y.count), 1);
      const int march = march_of(cascade_.wanted_planes().size(), runs);

      tiles.shape.march = pinned_or(options_.march, march);
      offer(tiles.shape, cpu_cycles(tiles, row_cycles), best);
    }
  }

  void try_cpu_tiles() {
    TileShape shape = shape_of(pinned_or(options_.vector_width, traits_.natural_width), 1);
    shape.phases = levels();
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
  CascadeTraits traits_;
  bool keeps_every_variant_;
  gpu::TileRates rates_;
  std::map<std::array<int, 5>, std::pair<TileCost, std::int64_t>> costs_;  // each with its items
  std::vector<RatedTile> rated_, variants_;
};

std::vector<RatedTile> rate_cascade(const Cascade& cascade, const Context& context,
                                    Variants variants) {
  if (cascade.levels.empty()) return {};
  std::vector<RatedTile> rated = TileSearch(cascade, context, variants).rate();
  const double at_points = is_gpu(context.target) ? cycles_at_points(cascade, context.target) : 0;
  for (RatedTile& tile : rated) tile.cycles_per_step += at_points / cascade.steps;
  return rated;
}

std::vector<RatedTile> rate_with_repairs(const Stencils& stencils, const Repairs& repairs,
                                         const Context& context, Variants variants) {
  const Target& target = context.target;
  if (repairs.lists.empty() || !tile_problem(repairs.cascade, repairs.shape, target).empty())
    return {};
  const int steps = repairs.cascade.steps;
  std::vector<RatedTile> rated =
      rate_cascade(unroll(stencils, steps, target, true, false), context, variants);
  const double cycles = repairs.cycles(target) / steps;
  for (RatedTile& tile : rated) {
    tile.shape.repairs_points = 1;
    tile.cycles_per_step += cycles;
    tile.of_repairs = cycles;
  }
  return rated;
}

}  // namespace

std::vector<RatedTile> rate_tiles(const Stencils& stencils, int steps, const Context& context,
                                  Variants variants, double most_cycles) {
  // With little arithmetic, a cell waits for inputs that no load has run ahead for.
  constexpr double least_cost_for_direct_reads = 100;
  const Cascade cascade = unroll(stencils, steps, context.target);
  const KernelWork work = cascade.work();
  if (cycles_of_sweep(work, context.target) - launch_cycles(context.target) > most_cycles * steps)
    return {};
  std::vector<RatedTile> rated = rate_cascade(cascade, context, variants);
  const auto offer = [&](const std::vector<RatedTile>& more) {
    rated.insert(rated.end(), more.begin(), more.end());
  };
  if (cascade.passes_inputs && steps == 1 && work.cost_per_cell >= least_cost_for_direct_reads)
    offer(rate_cascade(unroll(stencils, steps, context.target, false), context, variants));
  if (stencils.may_be_repaired)
    offer(rate_with_repairs(stencils, Repairs(cascade), context, variants));
  std::ranges::stable_sort(rated, {}, &RatedTile::cycles_per_step);
  return rated;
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
  if (cascade.steps > cascade.most_steps)
    return fmt::format("a tile with so many points takes at most {} steps", cascade.most_steps);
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
