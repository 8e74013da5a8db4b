#include "runtime/adjoint/bundles.hpp"

#include <algorithm>

namespace heddle::detail::autodiff {
namespace {

/// Reads of one lattice of a grid's cells, at offsets near each other.
struct Cluster {
  Bundle bundle;  // from the lattice's first cell
  Box cells;
};

/// Nothing, if no cell that it reads is in the grid.
std::optional<Cluster> cluster_of(const Access& access, TermId amount, const Frame& frame) {
  Cluster cluster{{access.version, access.placement.axes, frame}, box_of(frame.shape)};
  Coordinates offsets{};
  for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
    auto& [source, origin, step] = cluster.bundle.axes[axis];
    const std::int64_t extent = access.grid->shape[axis];
    if (source < 0) {
      if (origin < 0 || origin >= extent) return std::nullopt;
      continue;
    }
    offsets[source] = floor_div(origin, step);
    origin = floor_mod(origin, step);
    Interval& cells = cluster.cells[source];
    if ((frame.wraps >> source & 1) == 0)
      cells = overlap(moved(cells, offsets[source]), {0, ceil_div(extent - origin, step)});
  }
  cluster.bundle.parts = {{amount, offsets}};
  return is_empty(cluster.cells) ? std::nullopt : std::optional(cluster);
}

bool belong_together(const Bundle& a, const Bundle& b) {
  for (int axis = 0; axis < max_rank; ++axis) {
    if ((a.frame.wraps >> axis & 1) == 0 &&
        std::abs(a.parts[0].offsets[axis] - b.parts[0].offsets[axis]) > max_rim) {
      return false;
    }
  }
  return a.value == b.value && a.axes == b.axes;
}

Bundle over_its_cells(Cluster cluster, const Grid& grid) {
  Bundle& bundle = cluster.bundle;
  Coordinates first{};
  for (int axis = 0; axis < bundle.frame.shape.rank; ++axis) {
    first[axis] = cluster.cells[axis].begin;
    bundle.frame.shape.extents[axis] = cluster.cells[axis].size();
  }
  Placement placement{bundle.axes};
  bundle.is_whole = ValueGraph::is_most_of(grid, placement, bundle.frame.shape);
  if (bundle.is_whole) {
    bundle.frame.shape = grid.shape;
    return bundle;
  }
  start_at(placement, first);
  bundle.axes = placement.axes;
  for (Bundle::Part& part : bundle.parts) part.offsets = sum_of(part.offsets, negated(first));
  return bundle;
}

}  // namespace

std::vector<Bundle> bundles_of(const ValueGraph& graph, const BackwardGroup& group) {
  std::vector<Cluster> clusters;
  for (const auto& [read, amount] : group.flows) {
    if (graph.is_gather(read)) continue;
    const auto own = cluster_of(graph.formula.access(read), amount, frame_of(*group.operations[0]));
    if (!own) continue;
    const auto near = std::ranges::find_if(
        clusters, [&](const Cluster& each) { return belong_together(each.bundle, own->bundle); });
    if (near == clusters.end()) {
      clusters.push_back(*own);
    } else {
      near->bundle.parts.push_back(own->bundle.parts[0]);
      near->cells = hull(near->cells, own->cells);
    }
  }
  std::vector<Bundle> bundles;
  bundles.reserve(clusters.size());
  for (const Cluster& cluster : clusters)
    bundles.push_back(over_its_cells(cluster, *graph.member_of(cluster.bundle.value).grid));
  return bundles;
}

}  // namespace heddle::detail::autodiff
