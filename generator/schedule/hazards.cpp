#include "generator/schedule/hazards.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

using Stores = std::vector<const Store*>;

Stores stores_to(const Stage& stage, const Output& output) {
  Stores stores;
  for (const Store& store : stage.stores) {
    if (store.target.grid == output.grid) stores.push_back(&store);
  }
  return stores;
}

/// Whether the stores fill one large box of whole cells, so that a sweep a little wider than the
/// stage's can carry the rest over.
bool fill_a_box(const Stores& stores, const Shape& shape) {
  if (stores.empty()) return false;
  const Access& first = stores.front()->target;
  if (first.grid->shape.rank == 0) return true;
  if (!first.keeps_axes(shape.rank) || is_small_part(*stores.front(), shape)) return false;
  std::int64_t bytes = 0;
  for (const Store* store : stores) {
    if (store->target.placement.axes != first.placement.axes) return false;
    bytes += size_of(store->target.placement.type);
  }
  return bytes == first.grid->cell_bytes;
}

}  // namespace

bool clashes(const Store& store, Version before, std::span<const Access> reads,
             const Shape& shape) {
  const bool one_item_each = store.target.grid->shape.rank > 0 || shape.rank == 0;
  return std::ranges::any_of(reads, [&](const Access& read) {
    return read.version == before && may_overlap(read, store.target, box_of(shape)) &&
           !(one_item_each && read.placement == store.target.placement);
  });
}

bool is_small_part(const Store& store, const Shape& shape) {
  return 2 * shape.cells() < store.target.grid->shape.cells();
}

void choose_output_modes(Stage& stage, const StepGraph& graph) {
  const std::vector<Access> reads = stage.reads();
  const auto keep_old_version = [&](Output& output) {
    const bool can_separate = fill_a_box(stores_to(stage, output), stage.shape);
    output.mode = can_separate ? Output::Mode::separate : Output::Mode::after_copy;
  };

  bool is_widened = false;
  for (Output& output : stage.outputs) {
    if (output.before == no_version) continue;
    const auto is_hazard = [&](const Store* store) {
      return clashes(*store, output.before, reads, stage.shape);
    };
    if (graph.last_read(output.before) > stage.last_node ||
        std::ranges::any_of(stores_to(stage, output), is_hazard)) {
      keep_old_version(output);
    }
    is_widened = is_widened || (output.mode == Output::Mode::separate &&
                                output.grid->shape.rank > 0 && output.grid->shape != stage.shape);
  }
  if (!is_widened) return;
  // The cells that are only carried over read too, and not their own part of other grids.
  for (Output& output : stage.outputs) {
    if (std::ranges::count(reads, output.before, &Access::version) > 0) keep_old_version(output);
  }
}

void place_outputs(StepSchedule& schedule) {
  for (Stage& stage : schedule.stages) choose_output_modes(stage, schedule.graph);
}

}  // namespace heddle::detail
