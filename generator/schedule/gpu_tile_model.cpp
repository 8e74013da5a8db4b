#include "generator/schedule/gpu_tile_model.hpp"

#include <algorithm>
#include <cmath>

namespace heddle::detail {
namespace {

/// The instructions that a unit's cache holds.
constexpr double cached_instructions = 2000;

double if_any(double count, double amount) { return count > 0 ? amount : 0; }

/// The larger the power, the better the two hide each other.
double side_by_side(double a, double b, double power) {
  const auto [less, more] = std::minmax(a, b);
  return more * std::pow(1 + std::pow(less / more, power), 1 / power);
}

}  // namespace

GpuTileModel::GpuTileModel(const CascadeTraits& traits, const Tiles& tiles, const TileCost& cost,
                           const Target& target)
    : shape(tiles.shape),
      traits_(&traits),
      target_(&target),
      cost_(cost),
      items_(round_up(std::int64_t{shape.items_x} * shape.items_y, target.wavefront)),
      tiles_a_plane_(tiles.x.count * tiles.y.count),
      planes_(tiles.cascade.wanted_planes().size()),
      idle_turns_(static_cast<double>(tiles.timing.last - tiles.timing.first)),
      only_shuffles_(tiles.shuffles && traits.rank < 3) {
  barriers_ = only_shuffles_ ? 0 : tiles.timing.phase_count;
}

double GpuTileModel::registers(const gpu::TileRates& r) const {
  const CascadeTraits& t = *traits_;
  const auto kept = static_cast<double>(cost_.registers);
  const double direct = std::min(t.direct_reads, 30.0), in_3d = t.rank == 3 ? 1 : 0;
  const double each_cell =
      r.registers_a_new_word * t.widest_level + r.registers_a_load * t.loaded_words * in_3d +
      r.registers_a_live_word_a_cell * t.live_words + r.registers_a_direct_read_a_cell * direct;
  return r.registers + r.registers_a_kept_word * kept + patch() * each_cell +
         r.registers_a_live_word * t.live_words + r.registers_a_direct_read * direct +
         r.registers_a_row * shape.rows * in_3d +
         r.registers_an_exchange * static_cast<double>(cost_.exchanged_words) +
         r.registers_a_level * t.levels +
         r.registers_a_choice_in_every_lane * t.choices_in_every_lane * shape.rows * in_3d *
             (1 - shape.has_inner_loop) +
         r.registers_a_guard * t.guards +
         if_any(shape.unroll - 1,
                r.registers_for_unrolling + r.registers_a_kept_word_unrolled * kept * in_3d) +
         if_any(t.rare_guards, r.registers_for_rare_parts) +
         if_any(t.branching_operations, r.registers_for_branches) +
         r.registers_an_estimate * std::min(t.estimates, 8.0) +
         if_any(shape.has_inner_loop, r.registers_for_inner_loop +
                                          (t.rank == 3 ? r.registers_a_kept_word_in_two_loops_3d
                                                       : r.registers_a_kept_word_in_two_loops_2d) *
                                              kept);
}

double GpuTileModel::registers_asked(const gpu::TileRates& r) const {
  return registers(r) * target_->register_margin;
}

std::int64_t GpuTileModel::resident_groups(double registers) const {
  const Target& target = *target_;
  const std::int64_t abreast = gpu::schedulers * target.wavefront;
  const std::int64_t taken =
      round_up(std::min(std::llround(registers), 0LL + gpu::max_registers), gpu::granule);
  const std::int64_t fitting_items = target.unit_registers / taken / abreast * abreast;
  const std::int64_t groups =
      std::min({fitting_items / items_, target.unit_items / items_,
                target.unit_local_bytes / (cost_.local_bytes + gpu::reserved_local_bytes)});
  return std::clamp<std::int64_t>(groups, 1, target.unit_groups);
}

int GpuTileModel::march_for(std::int64_t groups_a_unit) const {
  const std::int64_t runs =
      std::max<std::int64_t>(groups_a_unit * target_->compute_units / tiles_a_plane_, 1);
  return march_of(planes_, runs);
}

double GpuTileModel::instructions_a_turn(const gpu::TileRates& r, double spilled_registers) const {
  const CascadeTraits& t = *traits_;
  const double in_every_plane = shape.has_inner_loop != 0 ? 0 : 1;
  const double each_cell =
      r.operation * t.cost + r.branching_operation * t.branching_operations +
      r.estimate * t.estimates + r.choice_along_x * t.choices[0] / shape.width +
      (r.choice_in_every_lane + r.choice_in_every_plane * in_every_plane) *
          t.choices_in_every_lane +
      r.choice_along_y * t.choices[1] / shape.rows +
      r.choice_along_stream * t.choices[2] * in_every_plane + r.direct_read * t.direct_reads +
      r.level * t.levels + r.total * t.totals + r.emission * t.emissions +
      r.guarded_term * t.often_guarded_terms;
  const double each_row = r.row + r.guard * (t.guards + t.rare_guards * in_every_plane) +
                          r.transfer * (t.loaded_words + t.results);
  const double each_word = only_shuffles_            ? r.shuffle
                           : target_->has_shuffles() ? r.exchange
                                                     : r.exchange_without_shuffles;
  const double moves = static_cast<double>(cost_.registers) / shape.unroll;
  const double fitted = patch() * each_cell + shape.rows * each_row + r.turn +
                        static_cast<double>(cost_.exchanged_words) * each_word +
                        (t.rank == 3 ? r.move_3d : r.move_2d) * moves;
  // The fit may credit other counts with what the arithmetic costs, since they grow together.
  return std::max(fitted, patch() * t.cost) + r.spill * spilled_registers;
}

double GpuTileModel::latency_of_a_turn(const gpu::TileRates& r, double instructions) const {
  const CascadeTraits& t = *traits_;
  const double load = shape.prefetch > 1 ? r.deep_load_latency
                      : shape.unroll > 1 ? r.unrolled_load_latency
                                         : r.load_latency;
  return std::max(r.instruction_latency * instructions + r.barrier_latency * barriers_,
                  if_any(t.loaded_words, load)) +
         if_any(t.direct_reads, r.direct_latency) + r.guard_latency * std::min(t.guards, 4.0);
}

double GpuTileModel::traffic_cycles(const gpu::TileRates& r, double visited_cells) const {
  const CascadeTraits& t = *traits_;
  const auto cells = static_cast<double>(t.work.cells);
  const double halo =
      (t.rank == 3 ? r.refetched_3d : r.refetched_2d) * std::max(visited_cells - cells, 0.0);
  const double read = (t.work.bytes_per_cell - t.written_bytes) * (cells + halo) *
                      (1 + if_any(t.direct_reads, r.refetched_direct));
  const bool is_cached =
      t.work.bytes_per_cell * cells < static_cast<double>(target_->cache_bytes) / 2;
  const double row_bytes =
      static_cast<double>(shape.items_x) * shape.width * gpu::vector_bytes / t.natural_width;
  return target_->memory_time * (read + t.written_bytes * cells) /
         (is_cached ? r.cached_bandwidth : r.bandwidth) / target_->compute_units *
         (1 + r.row_bytes / row_bytes) * (1 + r.stream * (t.loaded_words + t.results));
}

double GpuTileModel::cycles(const gpu::TileRates& r) const {
  const Target& target = *target_;
  const double needed = registers_asked(r);
  const std::int64_t resident = shape.resident > 0 ? shape.resident : resident_groups(needed);
  const std::int64_t share =
      target.unit_registers / round_up(items_ * resident, gpu::schedulers * target.wavefront);
  const auto allowed =
      static_cast<double>(std::min(share / gpu::granule * gpu::granule, gpu::max_registers));
  // A compiler that is held to a limit finds some registers to spare.
  double instructions = instructions_a_turn(
      r, std::max(needed - allowed * (1 + (target.bounds_registers() ? r.spill_grace
                                                                     : r.unbounded_spill_grace)),
                  0.0));
  const double code = instructions * shape.unroll;
  instructions *= 1 + r.crowded_code * std::max(code / cached_instructions - 1, 0.0);

  const double turns = std::ceil((shape.march + idle_turns_) / shape.unroll) * shape.unroll;
  const double at_edges =
      if_any(shape.has_inner_loop, std::min((idle_turns_ + shape.unroll) / turns, 1.0));
  const std::int64_t groups = tiles_a_plane_ * ceil_div(planes_, shape.march);
  const std::int64_t each_unit = ceil_div(groups, target.compute_units);
  const auto rounds = static_cast<double>(ceil_div(each_unit, resident));
  // Groups issue one after another, and resident ones wait together.
  const double issue =
      std::ceil(static_cast<double>(items_ * each_unit) / gpu::lanes_per_cycle) * instructions *
      (1 + if_any(barriers_, r.lone_group) / static_cast<double>(std::min(resident, each_unit)));
  const double waits = (latency_of_a_turn(r, instructions) + r.edge_latency * at_edges) * rounds;
  const double computing =
      side_by_side(issue, waits, r.issue_overlap) * turns * (1 + r.edge_slowdown * at_edges) +
      r.cold_instruction * code + r.rare_part * traits_->rare_guards;
  const double traffic = traffic_cycles(
      r, static_cast<double>(groups) * shape.items_x * shape.items_y * patch() * turns);
  // Tiles at an edge are slower, and the last round waits for them.
  const double last_round =
      r.last_round +
      if_any(traits_->choices[0] + traits_->choices[1] + traits_->choices_in_every_lane,
             traits_->rank == 3 ? r.last_round_with_edges_3d : r.last_round_with_edges_2d);
  const double second_body =
      traits_->rank == 3
          ? if_any(shape.has_inner_loop, r.second_body_in_3d) +
                if_any(traits_->choices[2] * (1 - shape.has_inner_loop), r.one_body_in_3d)
          : 0;
  // Near the limit, a tile may spill though the count says that it fits.
  const double crowding =
      std::pow(std::min(needed / allowed, 1.2), 8) *
      (r.crowded_registers + (traits_->rank == 3 ? r.crowded_unrolling * (shape.unroll - 1) : 0));
  return target.launch_time * r.launch * (traits_->totals > 0 ? 2 : 1) +
         side_by_side(computing, traffic, r.memory_overlap) *
             (1 + last_round / rounds + second_body + crowding);
}

}  // namespace heddle::detail
