#include "generator/transform/stencils.hpp"

#include <algorithm>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// A halo of more than this for each step leaves little of any tile.
constexpr std::int64_t max_reach = 16;
/// Beyond these a step is bound by its arithmetic, and rating tiles would take long.
constexpr int max_tiled_nodes = 1024;
constexpr int max_terms = 20000;

/// Each check gives an obstacle, or nothing.
class Survey : public TiledCells {
 public:
  explicit Survey(const StepGraph& graph) : graph_(graph) {}

  std::string check_step(const Context& context) {
    if (context.target.architecture > Architecture::cpu)
      return "the device is neither a GPU nor a CPU";
    if (context.options.checked) return "it is checked";
    if (graph_.size() > max_tiled_nodes) return "it has too many statements";
    for (const GraphNode& node : graph_.nodes()) {
      if (const std::string found = check_writes(node); !found.empty())
        return located(found, node.where);
    }
    if (domain.rank == 0) return "it writes no field";
    if (std::ssize(graph_.inventory().grids) > context.max_buffers() / 2)
      return "it has too many fields";
    if (graph_.formula().size() > max_terms) return "it has too many operations";
    interior = box_of(domain);
    for (const GraphNode& node : graph_.nodes()) {
      for (int axis = 0; axis < node.shape.rank; ++axis)
        narrow_interior(axis, node.target().reach(axis, box_of(node.shape)));
      for (const TermId read : node.reads) {
        if (const std::string found = check_read(graph_.edge(read), node); !found.empty())
          return located(found, node.where);
      }
    }
    return "";
  }

 private:
  std::string check_writes(const GraphNode& node) {
    if (node.items != nullptr) return "it has a kernel written for one work-item";
    if (node.body) return "it runs another Program";
    if (node.kind == GraphNode::Kind::reduce) return "a reduction needs every cell of its step";
    if (node.kind == GraphNode::Kind::assign) return check_target(node.target(), node.shape.rank);
    const Grid& swapped = *node.target().grid;
    return check_target(whole_access(swapped, no_version, widest_word(swapped)),
                        swapped.shape.rank);
  }

  std::string check_target(const Access& target, int rank) {
    const Grid& grid = *target.grid;
    if (grid.shape.rank == 0) return "";
    if (grid.shape.rank > 3) return describe(grid) + " has four axes";
    if (grid.shape.cells() == 0) return describe(grid) + " has no cells";
    if (grid.layout.is_blocked()) return describe(grid) + " is blocked";
    if (!target.has_whole_cells())
      return "the components of " + describe(grid) + " are interleaved";
    if (!target.keeps_axes(rank))
      return "it assigns a slice or a strided view of " + describe(grid);
    if (domain.rank != 0 && domain.rank != rank)
      return "it writes fields with different numbers of axes";
    domain.rank = rank;
    for (int axis = 0; axis < rank; ++axis)
      domain.extents[axis] = std::max(domain[axis], grid.shape[axis]);
    return "";
  }

  /// Where most of the axis is inside `cells`, keeps to them; where a little at one end is, avoids
  /// them.
  void narrow_interior(int axis, Interval cells) {
    Interval& inner = interior[axis];
    const std::int64_t extent = domain[axis];
    if (2 * cells.size() > extent) {
      inner = overlap(inner, cells);
    } else if (4 * cells.end <= extent) {
      inner.begin = std::max(inner.begin, cells.end);
    } else if (4 * cells.begin >= 3 * extent) {
      inner.end = std::min(inner.end, cells.begin);
    }
  }

  std::string check_read(const Access& read, const GraphNode& node) {
    const Grid& grid = *read.grid;
    const bool evolves = graph_.entry_of(grid).written && grid.shape.rank > 0;
    if (evolves && !read.keeps_axes(domain.rank))
      return "it reads a slice, a broadcast or a strided view of " + describe(grid);
    if (evolves && !read.has_whole_cells())
      return "the components of " + describe(grid) + " are interleaved";
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      const AxisMap& map = read.placement.axes[axis];
      if (map.source < 0) continue;
      const std::int64_t extent = grid.shape[axis];
      const Interval reach = read.reach(axis, box_of(node.shape));
      const bool crosses = reach.begin < 0 || reach.end > extent;
      const std::int64_t offset = map.origin - node.target().placement.axes[map.source].origin;
      if (map.step == 1) narrow_interior(map.source, {-offset, extent - offset});
      if (!evolves) {
        if (crosses && map.step * domain[map.source] > 4 * extent) {
          return "it reads beyond " + describe(grid) +
                 ", which is much smaller than what it writes";
        }
      } else if (std::abs(offset) > std::min(max_reach, extent)) {
        return fmt::format("it reads {} at a distance of {}, and the limit is {}", describe(grid),
                           std::abs(offset), std::min(max_reach, extent));
      } else if (reach.end > 2 * extent && read.folds[axis][1] == Fold::mirror) {
        return "a read of " + describe(grid) + " is reflected more than once";
      } else if (crosses && read.folds[axis][0] == Fold::wrap) {
        if (extent != domain[axis])
          return describe(grid) + " is periodic, and not the largest field";
        wraps[axis] = true;
      }
    }
    return "";
  }

  const StepGraph& graph_;
};

}  // namespace

Stencils stencils_of(const StepGraph& graph, const Context& context) {
  Survey survey(graph);
  std::string obstacle = survey.check_step(context);
  return {survey, std::move(obstacle)};
}

}  // namespace heddle::detail
