#include "runtime/distributed/deep_halos.hpp"

#include "runtime/distributed/footprint.hpp"

namespace heddle::detail {
namespace {

/// The grids that are swept or swapped; none unless all statements are regular and of one shape.
std::vector<const Grid*> stepped_grids(std::span<const Statement> statements,
                                       const std::vector<Footprint>& footprints) {
  std::vector<const Grid*> grids;
  for (std::size_t k = 0; k < statements.size(); ++k) {
    if (const auto* swap = std::get_if<Exchange>(&statements[k].action)) {
      if (swap->a->shape.rank > 0) grids.insert(grids.end(), {swap->a.get(), swap->b.get()});
      continue;
    }
    const auto* assignment = std::get_if<FieldAssignment>(&statements[k].action);
    if (assignment == nullptr || assignment->reduction) return {};
    if (!footprints[k].anchor) continue;
    if (!footprints[k].is_regular()) return {};
    grids.push_back(assignment->target->grid.get());
    for (const Reading& reading : footprints[k].readings) grids.push_back(reading.view.grid.get());
  }
  const auto differs = [&](const Grid* grid) { return grid->shape != grids[0]->shape; };
  return std::ranges::any_of(grids, differs) ? std::vector<const Grid*>{} : grids;
}

/// A window that goes on round a periodic axis has no place for another rule's face, or for the end
/// of a view.
bool can_wrap(int axis, const std::vector<const Grid*>& grids,
              const std::vector<Footprint>& footprints) {
  const auto is_round = [&](const Grid* grid) { return is_periodic(*grid, axis); };
  const auto has_faces = [&](const Grid* grid) { return !is_round(grid) && !is_open(*grid, axis); };
  const auto is_partial = [&](const Footprint& each) {
    return each.anchor && each.anchor->shape[axis] != each.anchor->grid->shape[axis];
  };
  return std::ranges::none_of(grids, is_round) ||
         (std::ranges::none_of(grids, has_faces) && std::ranges::none_of(footprints, is_partial));
}

/// How far wrong values have crept along an axis after each step.
std::vector<std::int64_t> creep_along(int axis, std::span<const Statement> statements,
                                      const std::vector<Footprint>& footprints, int steps) {
  std::vector<std::int64_t> after_step{0};
  std::map<const Grid*, std::int64_t> now;
  while (std::ssize(after_step) <= steps) {
    std::vector<std::map<const Grid*, std::int64_t>> at_time;
    std::int64_t furthest = after_step.back();
    for (std::size_t k = 0; k < statements.size(); ++k) {
      at_time.push_back(now);
      if (const auto* swap = std::get_if<Exchange>(&statements[k].action)) {
        std::swap(now[swap->a.get()], now[swap->b.get()]);
      }
      if (!footprints[k].anchor) continue;
      const View& target = *footprints[k].anchor;
      std::int64_t& creep = now[target.grid.get()];
      if (target.is_whole_grid()) creep = 0;
      for (const Reading& reading : footprints[k].readings) {
        const std::int64_t offset =
            reading.view.placement.axes[axis].origin - target.placement.axes[axis].origin;
        creep = std::max(creep, at_time[reading.time][reading.view.grid.get()] + std::abs(offset));
      }
      furthest = std::max(furthest, creep);
    }
    after_step.push_back(furthest);
  }
  return after_step;
}

}  // namespace

DeepHalos deep_halos(std::span<const Statement> statements, int steps, bool is_thrifty) {
  constexpr std::int64_t least_box_per_halo = 8;
  const std::vector<Footprint> footprints(statements.begin(), statements.end());
  const std::vector<const Grid*> grids = stepped_grids(statements, footprints);
  if (grids.empty() || grids[0]->shape.cells() == 0) return {};
  const Partition& partition = distribution_of(*grids[0]).partition;
  std::array<std::vector<std::int64_t>, max_rank> creeps;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (!partition.splits(axis)) continue;
    if (!can_wrap(axis, grids, footprints)) return {};
    creeps[axis] = creep_along(axis, statements, footprints, steps);
    while (is_thrifty && steps > 1 &&
           least_box_per_halo * creeps[axis][steps] > partition.thinnest(axis)) {
      --steps;
    }
  }
  DeepHalos halos{steps, {}, grids};
  for (int axis = 0; axis < max_rank; ++axis) {
    if (partition.splits(axis)) halos.depth[axis] = creeps[axis][steps];
  }
  return halos;
}

}  // namespace heddle::detail
