#include <fmt/format.h>

#include "elements/fail.hpp"
#include "runtime/distributed/columns.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/local_graph.hpp"
#include "runtime/distributed/scalars.hpp"
#include "runtime/distributed/task.hpp"

namespace heddle::detail {
namespace {

using Distance = Reading::Distance;

struct FarWindow {
  int place = 0;  // of its grid
  WindowRef window;
  std::vector<Boxes> needs;  // for each rank
};

bool follows_axes(const Access& access) {
  for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
    if (access.placement.axes[axis].source != axis) return false;
  }
  return true;
}

class SweepTask final : public Task {
 public:
  SweepTask(StepGraphRef segment, DeviceState& device, bool may_sweep_halos,
            std::optional<DeepHalos> deep)
      : Task(std::move(segment), device), deep_(std::move(deep)) {
    // A reduction takes only a rank's own cells, and fuses only with nodes of its shape.
    if (std::ranges::count(graph_->nodes(), GraphNode::Kind::reduce, &GraphNode::kind) > 0)
      may_sweep_halos = false;
    for (const GraphNode& node : graph_->nodes()) {
      SharedNode& sweep = sweeps_.emplace_back(SharedNode{Footprint(*graph_, node)});
      sweep.takes_halos = may_sweep_halos && sweep.is_regular();
    }
    has_columns_ = !deep_ && ranks_.links->reach_all() && can_use_columns(sweeps_);
    for (SharedNode& sweep : sweeps_) sweep.has_columns = has_columns_;
  }

  std::string notes(const Inventory& program) const override {
    std::set<std::string> lines;
    for (int time = 0; time < graph_->size() && ranks_.count > 1; ++time) {
      for (const Reading& reading : sweeps_[time].readings) {
        const Grid& grid = *reading.access.grid;
        const int place = program.place_of(grid);
        if (grid.bytes() <= max_table_bytes && place >= 0 && !program.grids[place].written)
          continue;
        Boxes needed;
        std::ranges::transform(reading.gathered, std::back_inserter(needed), hull_of);
        if (const std::string need = need_for_whole(grid, needed); !need.empty())
          lines.insert(located("A statement " + need + ", since it reads that by subscript",
                               (*graph_)[time].where) +
                       ".\n");
      }
    }
    return fmt::to_string(fmt::join(lines, ""));
  }

 private:
  int place_of(const Access& access) const { return graph_->place_of(*access.grid); }

  /// Pairs of grids that should have equal windows, so that their nodes fuse and they swap.
  std::vector<std::pair<int, int>> partners() const {
    std::vector<std::pair<int, int>> pairs;
    const Access* previous = nullptr;
    for (int time = 0; time < graph_->size(); ++time) {
      const GraphNode& node = (*graph_)[time];
      if (node.kind == GraphNode::Kind::swap)
        pairs.emplace_back(place_of(node.writes[0]), place_of(node.writes[1]));
      if (!sweeps_[time].takes_halos) continue;
      const Access& target = node.target();
      for (const Reading& reading : sweeps_[time].readings) {
        if (!reading.is_apart()) pairs.emplace_back(place_of(target), place_of(reading.access));
      }
      if (previous != nullptr && previous->grid->shape == target.grid->shape) {
        pairs.emplace_back(place_of(target), place_of(*previous));
      }
      previous = &target;
    }
    return pairs;
  }

  std::vector<Halo> halos() const override {
    std::vector<Halo> halos;
    for (const auto& entry : inventory_.grids) {
      Halo& halo = halos.emplace_back(
          is_distributed(*entry.grid) ? distribution_of(*entry.grid).halo : Halo{});
      for (int axis = 0; axis < entry.grid->shape.rank; ++axis) {
        halo.wraps[axis] = halo.wraps[axis] || entry.grid->is_periodic(axis);
      }
      halo.include(deep_halo(*entry.grid).value_or(Halo{}));
    }
    for (const SharedNode& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        if (reading.distance != Distance::near) continue;
        Halo halo{reading.halo};
        if (has_columns_) halo.depth[0] = 0;
        halos[place_of(reading.access)].include(halo);
      }
    }
    const auto pairs = partners();
    for (std::vector<Halo> before; before != halos;) {
      before = halos;
      for (const auto& [a, b] : pairs) {
        halos[a].include(halos[b]);
        halos[b] = halos[a];
      }
    }
    return halos;
  }

  /// The halo that the grid needs for several steps, if it takes part in them.
  std::optional<Halo> deep_halo(const Grid& grid) const {
    if (!deep_ || std::ranges::count(deep_->grids, &grid) == 0) return std::nullopt;
    Halo halo{deep_->depth};
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      const auto is_round = [&](const Grid* other) { return other->is_periodic(axis); };
      halo.wraps[axis] = std::ranges::any_of(deep_->grids, is_round);
    }
    return halo;
  }

  /// Whether the grid is overwritten before anything reads it.
  bool starts_afresh(const Grid& grid) const {
    const int first = graph_->users_of(grid).front();
    return graph_->last_read(graph_->place_of(grid)) < 0 && (*graph_)[first].replaces_target();
  }

  /// For each rank, the values along a face for all the cells that it computes.
  Boxes face_cells(const Access& face, const SharedNode& sweep) const {
    const Halo halo = deep_halo(*sweep.anchor.value_or(face).grid).value_or(Halo{});
    Boxes boxes(ranks_.count);
    for (int rank = 0; rank < ranks_.count; ++rank) {
      const Box part = sweep.part_of(rank);
      if (is_empty(part)) continue;
      boxes[rank] = box_of(face.grid->shape);
      for (int axis = 0; axis < face.grid->shape.rank; ++axis) {
        const int source = face.placement.axes[axis].source;
        const bool wraps = face.folds[axis][0] == Fold::wrap || (source >= 0 && halo.wraps[source]);
        boxes[rank][axis] = wraps ? face.reach(axis, part) : folded_reach(face, axis, part);
      }
    }
    return boxes;
  }

  /// A node's far readings of one grid share a window, if they fold alike.
  void add_far_windows(SharedNode& sweep, std::vector<FarWindow>& known) {
    const auto key_of = [&](const Access& read) {
      return std::tuple(place_of(read), read.is_face_value, read.stands_still(), read.folds);
    };
    std::map<decltype(key_of({})), Boxes> hulls;
    for (const Reading& reading : sweep.readings) {
      if (reading.distance != Distance::far) continue;
      const Access& read = reading.access;
      const Boxes cells = read.is_face_value ? face_cells(read, sweep) : reading.cells;
      Boxes& boxes = hulls.try_emplace(key_of(read), cells).first->second;
      for (int rank = 0; rank < ranks_.count; ++rank) boxes[rank] = hull(boxes[rank], cells[rank]);
    }
    for (const Reading& reading : sweep.readings) {
      if (reading.distance != Distance::far) continue;
      const int place = place_of(reading.access);
      const Boxes& boxes = hulls.at(key_of(reading.access));
      auto same = std::ranges::find_if(known, [&](const auto& other) {
        return other.place == place && other.window->boxes == boxes;
      });
      if (same == known.end())
        same = known.insert(same, {place, far_window(*reading.access.grid, boxes),
                                   std::vector<Boxes>(ranks_.count)});
      sweep.far_windows[reading.edge] = same->window;
      for (int rank = 0; rank < ranks_.count; ++rank) {
        const Boxes cells =
            deep_ || reading.gathered.empty() ? Boxes{boxes[rank]} : reading.gathered[rank];
        same->needs[rank].insert(same->needs[rank].end(), cells.begin(), cells.end());
      }
    }
  }

  void plan_fetches() override {
    std::vector<std::vector<Boxes>> needs(inventory_.grids.size());
    std::vector<FarWindow> far_windows;
    for (SharedNode& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        std::vector<Boxes>& need = needs[place_of(reading.access)];
        if (reading.distance == Distance::near && std::ranges::count(need, reading.cells) == 0)
          need.push_back(reading.cells);
      }
      add_far_windows(sweep, far_windows);
    }
    for (const FarWindow& far : far_windows) {
      for (const Boxes& round : in_rounds(far.needs))
        fetches_.emplace_back(inventory_.grids[far.place].grid, far.window,
                              std::vector<Boxes>{round});
    }
    for (std::size_t place = 0; place < needs.size(); ++place) {
      const GridRef& grid = inventory_.grids[place].grid;
      if (const auto halo = deep_halo(*grid))
        needs[place].assign(starts_afresh(*grid) ? 0 : 1, boxes_with(*grid, *halo));
      if (needs[place].empty()) continue;
      if (has_columns_) fetch_columns(grid, needs[place], fetches_);
      fetches_.emplace_back(grid, distribution_of(*grid).window, needs[place]);
    }
  }

  StepGraphRef local_graph() const override {
    return detail::local_graph(*graph_, sweeps_, ranks_.rank, deep_.has_value());
  }

  Coordinates rim() const override {
    if (ranks_.links->shares_device()) return {};
    for (const SharedNode& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        if (reading.distance == Distance::near && !follows_axes(reading.access)) return {};
      }
    }
    Halo widest{{has_columns_ ? 1 : 0}};
    int last_axis = 0;
    bool has_blocks = false;
    for (const auto& entry : inventory_.grids) {
      if (is_distributed(*entry.grid)) widest.include(distribution_of(*entry.grid).halo);
      last_axis = std::max(last_axis, entry.grid->shape.rank - 1);
      has_blocks = has_blocks || entry.grid->layout.is_blocked();
    }
    // A sweep over blocks takes a row's cells in another order.
    if (has_blocks && widest.depth[0] > 0) return {};
    // A direct exchange takes less time than a kernel loses when its rows, or a tile's planes, are
    // cut in parts.
    const bool cuts =
        (widest.depth[0] > 0 && last_axis > 0) || (deep_ && widest.depth[1] > 0 && last_axis > 1);
    if (cuts && ranks_.links->are_all_direct()) return {};
    // The halo, the cells that read it, and as many again by which two windows' ends may differ.
    for (std::int64_t& depth : widest.depth) depth *= 3;
    return widest.depth;
  }

  bool writes_along_axes() const override {
    return std::ranges::all_of(graph_->nodes(), [](const GraphNode& node) {
      return std::ranges::all_of(node.writes, follows_axes);
    });
  }

  /// The next exchange replaces the halos that it leaves.
  WantedCells wanted_cells() const override {
    WantedCells wanted{deep_ ? deep_->steps : 1};
    for (const auto& entry : inventory_.grids) {
      const Grid* grid = entry.grid.get();
      if (!entry.written || !is_distributed(*grid)) continue;
      const Coordinates corner = corner_of(distribution_of(*grid).window->box);
      wanted.cells = hull(wanted.cells, moved(own_box(*grid), negated(corner)));
    }
    return wanted;
  }

  bool can_stream_in_place() const override {
    const auto has_room = [](const Inventory::Entry& entry) {
      if (!is_distributed(*entry.grid)) return true;
      const Distribution& distribution = distribution_of(*entry.grid);
      for (int axis = 0; axis < entry.grid->shape.rank; ++axis) {
        if (distribution.partition.thinnest(axis) <= 2 * distribution.halo.depth[axis])
          return false;
      }
      return !distribution.partition.splits(0) || distribution.halo.depth[0] == 0;
    };
    const auto sweeps_window = [](const SharedNode& sweep) {
      return sweep.takes_halos || !sweep.anchor;
    };
    return !deep_ && !has_columns_ && std::ranges::all_of(inventory_.grids, has_room) &&
           std::ranges::all_of(sweeps_, sweeps_window);
  }

  void share_results() override { combine_reductions(*graph_, ranks_); }

  std::optional<DeepHalos> deep_;
  std::vector<SharedNode> sweeps_;  // one for each node
  bool has_columns_ = false;
};

}  // namespace

std::unique_ptr<Task> make_sweep_task(StepGraphRef segment, DeviceState& device,
                                      bool may_sweep_halos, std::optional<DeepHalos> deep) {
  return std::make_unique<SweepTask>(std::move(segment), device, may_sweep_halos, std::move(deep));
}

}  // namespace heddle::detail
