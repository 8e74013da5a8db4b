#include "runtime/distributed/deep_halos.hpp"

#include <numeric>

#include "runtime/distributed/footprint.hpp"
#include "runtime/distributed/links.hpp"
#include "runtime/distributed/pointwise_items.hpp"

namespace heddle::detail {
namespace {

/// Returns whether the items can run between exchanges, for which every rank holds their tables.
bool add_item_grids(const StepGraph& graph, const GraphNode& node, const Footprint& footprint,
                    std::vector<const Grid*>& grids) {
  const auto items = PointwiseItems::of(graph, node);
  if (!items) return false;
  const Grid& field = *items->grids().front();
  grids.insert(grids.end(), items->grids().begin(), items->grids().end());
  return std::ranges::all_of(footprint.readings, [&](const Reading& table) {
    return table.access.grid->bytes() <=
           std::max(max_table_bytes, field.bytes() / ranks_of(field).count / 4);
  });
}

/// The grids that are swept, read or swapped; none unless all nodes are regular and of one shape.
std::vector<const Grid*> stepped_grids(const StepGraph& graph,
                                       const std::vector<Footprint>& footprints) {
  std::vector<const Grid*> grids;
  for (int time = 0; time < graph.size(); ++time) {
    const GraphNode& node = graph[time];
    if (node.items != nullptr && add_item_grids(graph, node, footprints[time], grids)) continue;
    if (node.kind != GraphNode::Kind::assign && node.kind != GraphNode::Kind::swap) return {};
    // What a window of its own holds is not kept up to date between exchanges.
    const auto goes_stale = [&](const Reading& reading) {
      return reading.is_apart() && graph.entry_of(*reading.access.grid).written;
    };
    if (std::ranges::any_of(footprints[time].readings, goes_stale)) return {};
    if (node.target().grid->shape.rank == 0) continue;
    if (footprints[time].anchor && !footprints[time].is_regular()) return {};
    for (const Access& write : node.writes) grids.push_back(write.grid);
    for (const Reading& reading : footprints[time].readings) {
      if (!reading.is_apart()) grids.push_back(reading.access.grid);
    }
  }
  const auto differs = [&](const Grid* grid) { return grid->shape != grids[0]->shape; };
  return std::ranges::any_of(grids, differs) ? std::vector<const Grid*>{} : grids;
}

/// A window that goes on round a periodic axis has no place for another rule's face, or for the end
/// of a view.
bool can_wrap(int axis, const std::vector<const Grid*>& grids,
              const std::vector<Footprint>& footprints) {
  const auto is_round = [&](const Grid* grid) { return grid->is_periodic(axis); };
  const auto has_faces = [&](const Grid* grid) { return !is_round(grid) && !is_open(*grid, axis); };
  const auto is_partial = [&](const Footprint& each) {
    return each.anchor && each.shape[axis] != each.anchor->grid->shape[axis];
  };
  return std::ranges::none_of(grids, is_round) ||
         (std::ranges::none_of(grids, has_faces) && std::ranges::none_of(footprints, is_partial));
}

/// How far wrong values have crept along an axis after each step.
std::vector<std::int64_t> creep_along(int axis, const StepGraph& graph, int steps) {
  std::vector<std::int64_t> after_step{0}, creep(graph.versions());
  while (std::ssize(after_step) <= steps) {
    for (int time = 0; time < graph.size(); ++time) {
      const GraphNode& node = graph[time];
      if (node.items != nullptr) {
        std::int64_t most = 0;
        for (const TermId edge : node.reads) most = std::max(most, creep[graph.edge(edge).version]);
        for (const Access& write : node.writes) creep[write.version] = most;
      }
      if (node.shape.rank == 0) continue;
      const Access& target = node.target();
      std::int64_t& own = creep[target.version];
      own = node.replaces_target() ? 0 : creep[graph.version_at(*target.grid, time)];
      for (const TermId edge : node.reads) {
        const Access& read = graph.edge(edge);
        if (read.is_face_value || read.stands_still()) continue;
        const std::int64_t offset = read.origins()[axis] - target.origins()[axis];
        own = std::max(own, creep[read.version] + std::abs(offset));
      }
    }
    after_step.push_back(std::max(after_step.back(), std::ranges::max(creep)));
    const std::vector<std::int64_t> last = creep;
    for (const auto& entry : graph.inventory().grids)
      creep[graph.place_of(*entry.grid)] = last[graph.version_at(*entry.grid, graph.size())];
  }
  return after_step;
}

}  // namespace

DeepHalos deep_halos(const StepGraph& graph, int steps, bool is_thrifty) {
  constexpr std::int64_t least_box_per_halo = 8;
  std::vector<Footprint> footprints;
  for (const GraphNode& node : graph.nodes()) footprints.emplace_back(graph, node);
  const std::vector<const Grid*> grids = stepped_grids(graph, footprints);
  if (grids.empty() || grids[0]->shape.cells() == 0) return {};
  const Partition& partition = distribution_of(*grids[0]).partition;
  std::array<std::vector<std::int64_t>, max_rank> creeps;
  for (int axis = 0; axis < max_rank; ++axis) {
    if (!partition.splits(axis)) continue;
    if (!can_wrap(axis, grids, footprints)) return {};
    creeps[axis] = creep_along(axis, graph, steps);
    while (is_thrifty && steps > 1 &&
           least_box_per_halo * creeps[axis][steps] > partition.thinnest(axis)) {
      --steps;
    }
  }
  DeepHalos halos{steps, {}, grids};
  for (int axis = 0; axis < max_rank; ++axis) {
    if (partition.splits(axis)) halos.depth[axis] = creeps[axis][steps];
  }
  // A GPU moves a whole vector at a row's end faster than a part of one.
  if (grids[0]->shape.rank > 1 && ranks_of(*grids[0]).links->reach_all()) {
    const std::int64_t cell_bytes = std::ranges::max(grids, {}, &Grid::cell_bytes)->cell_bytes;
    halos.depth[0] =
        round_up(halos.depth[0], std::min<std::int64_t>(16 / std::gcd(cell_bytes, 16), 4));
  }
  return halos;
}

}  // namespace heddle::detail
