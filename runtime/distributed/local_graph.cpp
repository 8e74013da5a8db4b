#include "runtime/distributed/local_graph.hpp"

#include "elements/fail.hpp"
#include "generator/graph/graph_writer.hpp"
#include "generator/graph/item_part.hpp"
#include "runtime/distributed/columns.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/pointwise_items.hpp"

namespace heddle::detail {
namespace {

const Window& home_of(const Grid& grid) { return *distribution_of(grid).window; }
const Grid& local_grid(const Grid& grid) {
  return is_distributed(grid) ? *home_of(grid).cells : grid;
}

Inventory windows_of(const StepGraph& segment, std::span<const SharedNode> nodes, int rank) {
  Inventory local = segment.inventory();
  for (auto& entry : local.grids) {
    entry = {is_distributed(*entry.grid) ? home_of(*entry.grid).cells : entry.grid};
  }
  const auto add = [&](const Window* window) {
    if (window != nullptr && local.place_of(*window->cells) < 0)
      local.grids.push_back({window->cells});
  };
  for (const SharedNode& node : nodes) {
    for (const auto& [edge, window] : node.far_windows) add(window.get());
    for (const Reading& reading : node.readings) {
      for (const std::size_t side : {0, 1}) add(column_read_by(node, reading, side, rank));
    }
  }
  return local;
}

class Localiser {
 public:
  Localiser(const StepGraph& segment, std::span<const SharedNode> nodes, int rank,
            bool keeps_offsets)
      : segment_(segment),
        rank_(rank),
        keeps_offsets_(keeps_offsets),
        writer_(windows_of(segment, nodes, rank), segment.runs_at_once()) {
    for (const auto& entry : segment.inventory().grids)
      copier_.locate(*entry.grid, 0, local_grid(*entry.grid));
    for (int time = 0; time < segment.size(); ++time) {
      const GraphNode& node = segment[time];
      if (node.items != nullptr) {
        add_items(node, nodes[time]);
      } else {
        node.is_over_cells() ? add_cells(node, nodes[time]) : add_swap(node);
      }
      for (const Access& write : node.writes)
        copier_.locate(*write.grid, time + 1, local_grid(*write.grid));
    }
  }

  StepGraphRef finish() { return writer_.finish(); }

 private:
  Access in_window(TermId edge, const SharedNode& shared, const Box& part) const {
    Access read = segment_.edge(edge);
    if (read.grid->shape.rank == 0) return copier_.located(read);
    const Reading& reading = shared.reading_of(edge);
    const bool is_far = reading.distance == Reading::Distance::far;
    const Window& window = is_far ? *shared.far_windows.at(edge) : home_of(*read.grid);
    read.placement =
        window.placed(read.placement, part, keeps_offsets_ ? Coordinates{} : reading.turns);
    if (!is_far) return copier_.located(read);
    read.grid = window.cells.get();
    read.version = writer_.current(*read.grid);
    return read;
  }

  TermId read_of(TermId edge, const SharedNode& shared, const Box& part) {
    Access inside = in_window(edge, shared, part);
    if (inside.grid->shape.rank == 0 || !shared.reads_columns(shared.reading_of(edge)))
      return formula_.read(inside);
    const Reading& reading = shared.reading_of(edge);
    const std::int64_t first_x =
        home_of(*reading.access.grid).box[0].begin + inside.placement.axes[0].origin;
    std::vector<std::pair<TermId, TermId>> columns;  // each with where it counts
    if (inside.folds[0][0] == Fold::wrap) inside.folds[0] = {Fold::any, Fold::any};
    for (const std::size_t side : {0, 1}) {
      const Window* column = column_read_by(shared, reading, side, rank_);
      if (column == nullptr) continue;
      inside.folds[0][side] = Fold::any;
      Access beyond = inside;
      beyond.grid = column->cells.get();
      beyond.version = writer_.current(*beyond.grid);
      beyond.placement.axes[0] = {};
      beyond.folds[0] = {};
      const TermId is_beyond = formula_.apply(Op::equal, formula_.cell(0),
                                              formula_.index(column->box[0].begin - first_x));
      columns.emplace_back(is_beyond, formula_.read(beyond));
    }
    TermId bits = formula_.read(inside);
    for (const auto& [is_beyond, value] : columns) bits = formula_.select(is_beyond, value, bits);
    return bits;
  }

  TermId whole_coordinate(int axis, Interval part, std::int64_t extent) {
    const TermId own = formula_.cell(axis);
    const std::int64_t first = floor_mod(part.begin, extent);
    const TermId cell = first == 0 ? own : formula_.apply(Op::add, own, formula_.index(first));
    // A halo cell beyond a periodic face stands for one at the far side.
    const bool is_inside = part.begin >= 0 && part.end <= extent;
    return is_inside ? cell : formula_.apply(Op::modulo, cell, formula_.index(extent));
  }

  /// Only a fault in the rank's `own` cells counts.
  void restrict_check(CellCheck& check, const Box& own, const Box& part) {
    for (int axis = 0; axis < max_rank; ++axis) {
      if (check.numbers.empty()) check.check.origin[axis] = part[axis].begin;
      if (own[axis] == part[axis]) continue;
      const TermId is_own =
          formula_.is_within(formula_.cell(axis), moved(own[axis], -part[axis].begin));
      check.fails = formula_.apply(Op::bit_and, check.fails, is_own);
    }
  }

  /// Each rank has a share of every reduction, if only of no cells.
  void add_empty_reduction(GraphNode node) {
    node.shape = shape_of({}, node.shape.rank);
    node.value = formula_.constant(segment_.formula()[node.value].type, {});
    node.checks.clear();
    writer_.add(std::move(node));
  }

  void add_cells(const GraphNode& node, const SharedNode& shared) {
    const bool reduces = node.kind == GraphNode::Kind::reduce;
    const Box part = shared.anchor ? shared.part_of(rank_) : box_of({});
    if (is_empty(part)) return reduces ? add_empty_reduction(node) : void();
    if (part != last_part_ || shared.parts != last_parts_) copier_.change_cells();
    last_part_ = part;
    last_parts_ = shared.parts;
    GraphNode local = copier_.rewritten(
        node, [&](TermId edge) { return read_of(edge, shared, part); },
        [&](int axis) { return whole_coordinate(axis, part[axis], node.shape[axis]); });
    local.shape = shape_of(part, node.shape.rank);
    if (shared.anchor && !reduces) {
      Access& target = local.writes.front();
      target.placement = home_of(*target.grid).placed(target.placement, part);
      target.grid = &local_grid(*target.grid);
    }
    for (CellCheck& check : local.checks) {
      if (shared.anchor) restrict_check(check, shared.parts[rank_], part);
    }
    writer_.add(std::move(local));
  }

  void add_items(const GraphNode& node, const SharedNode& shared) {
    const std::optional<PointwiseItems> pointwise = PointwiseItems::of(segment_, node);
    if (!pointwise) internal_error("a for_each cannot run between exchanges");
    Box common = home_of(*pointwise->grids().front()).box;
    for (const Grid* grid : pointwise->grids()) common = overlap(common, home_of(*grid).box);
    for (const PointwiseItems::Run& run : pointwise->runs_in(common)) {
      copier_.change_cells();
      GraphNode local = copier_.copy(node, [&](TermId edge) {
        Access access = segment_.edge(edge);
        if (access.grid->shape.rank == 0 || shared.far_windows.contains(edge))
          return in_window(edge, shared, box_of({}));
        const Window& home = home_of(*access.grid);
        access.placement = home.placed(access.placement, box_of({}), negated(run.turns));
        access.grid = home.cells.get();
        access.version = writer_.current(*access.grid);
        return access;
      });
      for (Access& write : local.writes) write = whole_access(local_grid(*write.grid), no_version);
      local.part = std::make_shared<ItemPart>(*node.items, run.items);
      writer_.add(std::move(local));
    }
    copier_.change_cells();
  }

  void add_swap(const GraphNode& node) {
    const Grid &first = *node.writes[0].grid, &second = *node.writes[1].grid;
    if (!is_distributed(first)) return writer_.add_swap(first, second, node.where);
    const Window &a = home_of(first), &b = home_of(second);
    if (is_empty(a.box)) return;
    if (a.box == b.box && a.cells->is_laid_out_like(*b.cells))
      return writer_.add_swap(*a.cells, *b.cells, node.where);
    const Box common = overlap(a.box, b.box);
    const auto cells_of = [&](const Window& window) {
      Access cells = whole_access(*window.cells, writer_.current(*window.cells));
      cells.placement = window.placed(cells.placement, common);
      return cells;
    };
    const Access in_a = cells_of(a), in_b = cells_of(b);
    writer_.add_copy(in_a, in_b, shape_of(common, first.shape.rank));
    writer_.add_copy(in_b, in_a, shape_of(common, first.shape.rank));
  }

  const StepGraph& segment_;
  int rank_;
  bool keeps_offsets_;
  GraphWriter writer_;
  Formula& formula_ = writer_.formula();
  NodeCopier copier_{segment_, writer_};
  Box last_part_;
  Boxes last_parts_;
};

}  // namespace

Box SharedNode::part_of(int rank) const {
  if (!takes_halos || !anchor) return parts[rank];
  Box part = home_of(*anchor->grid).boxes[rank];
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (shape[axis] == anchor->grid->shape[axis]) continue;
    part[axis] = overlap(moved(part[axis], -anchor->origins()[axis]), {0, shape[axis]});
  }
  return part;
}

StepGraphRef local_graph(const StepGraph& segment, std::span<const SharedNode> nodes, int rank,
                         bool keeps_offsets) {
  return Localiser(segment, nodes, rank, keeps_offsets).finish();
}

}  // namespace heddle::detail
