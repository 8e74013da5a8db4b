#include "generator/schedule/wanted_cells.hpp"

#include <algorithm>

namespace heddle::detail {

void mark_wanted_cells(StepSchedule& schedule, const WantedCells& wanted) {
  const auto is_field = [&](const Output& output) {
    return output.before != no_version && !schedule.graph.is_scratch(*output.grid);
  };
  for (Stage& stage : schedule.stages) {
    if (wanted.steps != 1 || !stage.reductions.empty() ||
        !std::ranges::all_of(stage.outputs, is_field))
      continue;
    for (int axis = 0; axis < stage.shape.rank; ++axis) {
      const auto spans_field = [&](const Store& store) {
        return store.target.keeps_axes(stage.shape.rank) &&
               store.target.grid->shape[axis] == stage.shape[axis];
      };
      if (!stage.stores.empty() && std::ranges::all_of(stage.stores, spans_field))
        stage.wanted[axis] = overlap(wanted.cells[axis], {0, stage.shape[axis]});
    }
  }
}

}  // namespace heddle::detail
