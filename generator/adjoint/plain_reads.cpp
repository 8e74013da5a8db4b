#include "generator/adjoint/plain_reads.hpp"

#include "elements/fail.hpp"

namespace heddle::detail::autodiff {
namespace {

constexpr std::size_t max_layers = 256;

/// Cells of a node, along one axis, that a fold moves alike.
struct Layer {
  Interval cells;
  std::int64_t moved_by = 0;
};

std::int64_t folded(std::int64_t at, std::int64_t extent, std::array<Fold, 2> folds) {
  for (const std::int64_t start = at; at < 0 || at >= extent;) {
    const Side side = at < 0 ? Side::low : Side::high;
    const Fold fold = folds[static_cast<std::size_t>(side)];
    if (fold == Fold::any) return start;
    if (fold == Fold::wrap) return floor_mod(at, extent);
    if (fold == Fold::clamp || extent == 1) return std::clamp<std::int64_t>(at, 0, extent - 1);
    at = reflection_sum(fold, side, extent) - at;
  }
  return at;
}

std::vector<Layer> layers_of(const Access& access, int axis, const GraphNode& node) {
  const auto [source, origin, step] = access.placement.axes[axis];
  const std::int64_t extent = access.grid->shape[axis];
  std::vector<Layer> layers;
  for (std::int64_t cell = 0; cell < node.shape[source]; ++cell) {
    const std::int64_t at = origin + step * cell;
    if (at >= 0 && at < extent) cell += (extent - 1 - at) / step;
    const std::int64_t moved_by = folded(at, extent, access.folds[axis]) - at;
    if (moved_by == 0) continue;
    if (!layers.empty() && layers.back().moved_by == moved_by && layers.back().cells.end == cell) {
      ++layers.back().cells.end;
    } else if (layers.push_back({{cell, cell + 1}, moved_by}); layers.size() > max_layers) {
      fail(node.where, "a derivative takes shifts of at most {} cells beyond a wall of {}",
           max_layers, describe(*access.grid));
    }
  }
  return layers;
}

TermId unfolded(Formula& formula, Access access, int axis, const GraphNode& node,
                std::uint8_t wraps, Callback<TermId(const Placement&)> read) {
  if (axis == access.grid->shape.rank) return read(access.placement);
  AxisMap& map = access.placement.axes[axis];
  if (map.source < 0) map.origin = folded(map.origin, access.grid->shape[axis], access.folds[axis]);
  TermId value = unfolded(formula, access, axis + 1, node, wraps, read);
  if (map.source < 0 || ((wraps >> map.source & 1) != 0 && access.folds[axis][0] == Fold::wrap))
    return value;

  const std::int64_t origin = map.origin;
  for (const auto& [cells, moved_by] : layers_of(access, axis, node)) {
    map.origin = origin + moved_by;
    const TermId cell = formula.cell(map.source);
    const TermId is_there = cells.size() == 1
                                ? formula.apply(Op::equal, cell, formula.index(cells.begin))
                                : formula.is_within(cell, cells);
    value = formula.select(is_there, unfolded(formula, access, axis + 1, node, wraps, read), value);
  }
  return value;
}

}  // namespace

std::uint8_t wrapping_axes(const StepGraph& graph, const GraphNode& node) {
  unsigned wanted = 0, barred = 0;
  const auto note = [&](const Access& access) {
    for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
      const AxisMap& map = access.placement.axes[axis];
      if (map.source < 0) continue;
      if (map.step != 1 || access.grid->shape[axis] != node.shape[map.source])
        barred |= 1U << map.source;
      if (access.folds[axis][0] == Fold::wrap && map.origin != 0) wanted |= 1U << map.source;
    }
  };
  note(node.target());
  for (const TermId read : node.reads) note(graph.edge(read));
  return static_cast<std::uint8_t>(wanted & ~barred);
}

TermId without_folds(Formula& formula, const Access& access, const GraphNode& node,
                     std::uint8_t wraps, Callback<TermId(const Placement&)> read) {
  return unfolded(formula, access, 0, node, wraps, read);
}

}  // namespace heddle::detail::autodiff
