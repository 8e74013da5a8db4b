#include <heddle/runtime/view_ref.hpp>

#include "elements/shifted_cells.hpp"
#include "runtime/distributed/footprint.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/rewriter.hpp"
#include "runtime/distributed/scalars.hpp"
#include "runtime/distributed/task.hpp"

namespace heddle::detail {
namespace {

using Distance = Reading::Distance;

NodeRef index_constant(std::int64_t value) { return make_constant(Type::i64, Number(value)); }

NodeRef plus(NodeRef index, std::int64_t amount) {
  if (amount == 0) return index;
  return make_op(Op::add, Type::i64, std::move(index), index_constant(amount));
}

/// The coordinate `leaf` of the whole, shifted by `offset`, in the `cells` that hold `part` of it.
NodeRef local_coordinate(const Node& leaf, const ViewRef& cells, Interval part,
                         std::int64_t offset) {
  const View& whole = **leaf.view();
  const auto axis = static_cast<int>(leaf.bits);
  const std::int64_t extent = whole.shape[axis];
  NodeRef cell = leaf_like(leaf, leaf.bits, cells);
  if (part.begin >= 0 && part.end <= extent) {
    cell = plus(std::move(cell), part.begin);
  } else {
    // A halo cell beyond a periodic face stands for one at the far side.
    cell = make_op(Op::modulo, Type::i64, plus(std::move(cell), floor_mod(part.begin, extent)),
                   index_constant(extent));
  }
  NodeRef shifted;
  for (const auto [from, moved_by] : shifted_cells(whole, axis, offset)) {
    shifted = !shifted ? plus(cell, moved_by)
                       : make_op(Op::select, Type::i64,
                                 make_op(Op::less_equal, Type::boolean, index_constant(from), cell),
                                 plus(cell, moved_by), shifted);
  }
  return shifted;
}

std::array<Coordinates, 2> corners_within(const Box& inner, const Box& outer) {
  std::array<Coordinates, 2> corners{};
  for (int axis = 0; axis < max_rank && !is_empty(inner); ++axis) {
    corners[0][axis] = inner[axis].begin - outer[axis].begin;
    corners[1][axis] = inner[axis].end - outer[axis].begin;
  }
  return corners;
}

bool has_reduction(const Segment& statements) {
  return std::ranges::any_of(statements, [](const Statement& statement) {
    const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
    return assignment != nullptr && assignment->reduction;
  });
}

class SweepTask final : public Task {
 public:
  SweepTask(Segment statements, DeviceState& device, bool may_sweep_halos,
            std::optional<DeepHalos> deep)
      : Task(std::move(statements), device), deep_(std::move(deep)) {
    // A reduction takes only a rank's own cells, and fuses only with statements of its shape.
    may_sweep_halos = may_sweep_halos && !has_reduction(statements_);
    for (const Statement& statement : statements_) {
      Sweep& sweep = sweeps_.emplace_back(Sweep{Footprint(statement)});
      sweep.takes_halos = may_sweep_halos && sweep.is_regular();
    }
  }

 private:
  struct Sweep : Footprint {
    bool takes_halos = false;
    /// For what it reads far away, by the inventory's places.
    std::map<int, WindowRef> far_windows = {};
  };

  int place_of(const View& view) const { return inventory_.place_of(*view.grid); }
  static const Window& home_of(const Grid& grid) { return *distribution_of(grid).window; }

  /// Pairs of grids that should have equal windows, so that their statements fuse and they swap.
  std::vector<std::pair<int, int>> partners() const {
    std::vector<std::pair<int, int>> pairs;
    const View* previous = nullptr;
    for (std::size_t k = 0; k < sweeps_.size(); ++k) {
      if (const auto* swap = std::get_if<Exchange>(&statements_[k].action)) {
        pairs.emplace_back(inventory_.place_of(*swap->a), inventory_.place_of(*swap->b));
      }
      if (!sweeps_[k].takes_halos) continue;
      const View& target = *sweeps_[k].anchor;
      for (const Reading& reading : sweeps_[k].readings) {
        pairs.emplace_back(place_of(target), place_of(reading.view));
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
        halo.wraps[axis] = halo.wraps[axis] || is_periodic(*entry.grid, axis);
      }
      halo.include(deep_halo(*entry.grid).value_or(Halo{}));
    }
    for (const Sweep& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        if (reading.distance == Distance::near)
          halos[place_of(reading.view)].include({reading.halo});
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
      const auto is_round = [&](const Grid* other) { return is_periodic(*other, axis); };
      halo.wraps[axis] = std::ranges::any_of(deep_->grids, is_round);
    }
    return halo;
  }

  /// Whether the first use of the grid overwrites it all.
  bool starts_afresh(const Grid& grid) const {
    for (const Statement& statement : statements_) {
      if (inventory_of_program({&statement, 1}).place_of(grid) < 0) continue;
      const auto* first = std::get_if<FieldAssignment>(&statement.action);
      const auto time = static_cast<std::uint64_t>(&statement - statements_.data());
      const auto reads_before = [&](const Sweep& sweep) {
        return std::ranges::any_of(sweep.readings, [&](const Reading& reading) {
          return reading.view.grid.get() == &grid && reading.time <= time;
        });
      };
      return first != nullptr && first->target->grid.get() == &grid &&
             first->target->is_whole_grid() && std::ranges::none_of(sweeps_, reads_before);
    }
    return true;
  }

  void add_far_windows(Sweep& sweep, std::vector<std::pair<int, WindowRef>>& known) {
    std::map<int, Boxes> hulls;
    for (const Reading& reading : sweep.readings) {
      if (reading.distance != Distance::far) continue;
      Boxes& boxes = hulls.try_emplace(place_of(reading.view), reading.cells).first->second;
      for (int rank = 0; rank < ranks_.count; ++rank) {
        boxes[rank] = hull(boxes[rank], reading.cells[rank]);
      }
    }
    for (const auto& entry : hulls) {
      auto same = std::ranges::find_if(known, [&](const auto& other) {
        return other.first == entry.first && other.second->boxes == entry.second;
      });
      if (same == known.end()) {
        const GridRef& grid = inventory_.grids[entry.first].grid;
        same = known.insert(same, {entry.first, make_window(*grid, entry.second)});
        fetches_.emplace_back(grid, same->second, std::vector<Boxes>{entry.second});
        add_face_fetches(*same->second, fetches_);
      }
      sweep.far_windows[entry.first] = same->second;
    }
  }

  void plan_fetches() override {
    std::vector<std::vector<Boxes>> needs(inventory_.grids.size());
    std::vector<bool> is_read(needs.size());
    std::vector<std::pair<int, WindowRef>> far_windows;
    for (Sweep& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        std::vector<Boxes>& need = needs[place_of(reading.view)];
        if (reading.distance == Distance::near && std::ranges::count(need, reading.cells) == 0) {
          need.push_back(reading.cells);
        }
        if (reading.distance != Distance::far) is_read[place_of(reading.view)] = true;
      }
      add_far_windows(sweep, far_windows);
    }
    for (std::size_t place = 0; place < needs.size(); ++place) {
      const GridRef& grid = inventory_.grids[place].grid;
      if (!is_distributed(*grid)) continue;
      if (const auto halo = deep_halo(*grid)) {
        needs[place].assign(starts_afresh(*grid) ? 0 : 1, boxes_with(*grid, *halo));
      }
      const WindowRef& window = distribution_of(*grid).window;
      if (!needs[place].empty()) fetches_.emplace_back(grid, window, needs[place]);
      if (is_read[place]) add_face_fetches(*window, fetches_);
    }
  }

  /// The statement's cells that this rank computes.
  Box part_of(const Sweep& sweep) const {
    if (!sweep.takes_halos) return sweep.parts[ranks_.rank];
    const View& target = *sweep.anchor;
    Box part = home_of(*target.grid).box;
    for (int axis = 0; axis < target.shape.rank; ++axis) {
      if (target.shape[axis] == target.grid->shape[axis]) continue;
      part[axis] =
          overlap(moved(part[axis], -target.placement.axes[axis].origin), {0, target.shape[axis]});
    }
    return part;
  }

  void add_assignment(const Statement& statement, const Sweep& sweep,
                      Callback<std::uint64_t(std::uint64_t)> local_time, Segment& local) const {
    const auto& assignment = std::get<FieldAssignment>(statement.action);
    const Box part = sweep.anchor ? part_of(sweep) : box_of({});
    if (is_empty(part) && !assignment.reduction) return;
    const ViewRef cells =
        sweep.anchor ? home_of(*sweep.anchor->grid).view(*sweep.anchor, part) : assignment.target;
    const auto leaves = [&](const Node& leaf, const Coordinates& offsets) {
      if (leaf.op == Op::coordinate) {
        return local_coordinate(leaf, cells, part[leaf.bits], offsets[leaf.bits]);
      }
      if (leaf.shaped == nullptr) return leaf_like(leaf, local_time(leaf.bits), *leaf.view());
      const Reading& reading = sweep.readings[sweep.places.at({&leaf, offsets})];
      const bool is_far = reading.distance == Distance::far;
      const Window& window =
          is_far ? *sweep.far_windows.at(place_of(reading.view)) : home_of(*reading.view.grid);
      return leaf_like(leaf, local_time(leaf.bits),
                       window.view(reading.view, part, deep_ ? Coordinates{} : reading.turns));
    };
    Statement copy = Rewriter(leaves).rewrite(statement);
    auto& own = std::get<FieldAssignment>(copy.action);
    if (!assignment.reduction) own.target = cells;
    if (sweep.takes_halos) own.kept_cells = corners_within(sweep.parts[ranks_.rank], part);
    local.push_back(std::move(copy));
  }

  static void add_swap(const Statement& statement, std::uint64_t time, Segment& local) {
    const auto& swap = std::get<Exchange>(statement.action);
    if (!is_distributed(*swap.a)) return local.push_back(statement);
    const Window &a = home_of(*swap.a), &b = home_of(*swap.b);
    if (is_empty(a.box)) return;
    if (a.box == b.box && a.cells->is_laid_out_like(*b.cells)) {
      return local.push_back({Exchange{a.cells, b.cells}, statement.where});
    }
    const Box common = overlap(a.box, b.box);
    add_copy(a.view(common), b.view(common), time, local);
    add_copy(b.view(common), a.view(common), time, local);
  }

  Segment local_statements(std::optional<std::uint64_t> now) const override {
    Segment local;
    std::vector<std::uint64_t> times;
    const auto local_time = [&](std::uint64_t time) { return now ? *now : times[time]; };
    for (std::size_t k = 0; k < statements_.size(); ++k) {
      times.push_back(local.size());
      if (std::holds_alternative<Exchange>(statements_[k].action)) {
        add_swap(statements_[k], local_time(k), local);
      } else {
        add_assignment(statements_[k], sweeps_[k], local_time, local);
      }
    }
    return local;
  }

  std::vector<Share> shares() const override {
    std::vector<Share> all;
    for (std::size_t k = 0; k < statements_.size(); ++k) {
      if (!sweeps_[k].anchor) continue;
      Segment local;
      add_assignment(
          statements_[k], sweeps_[k], [](std::uint64_t time) { return time; }, local);
      if (!local.empty()) all.push_back({&statements_[k], local[0], part_of(sweeps_[k])});
    }
    return all;
  }

  Coordinates rim() const override {
    const auto follows_axes = [](const View& view) {
      for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
        if (view.placement.axes[axis].source != axis) return false;
      }
      return true;
    };
    for (const Sweep& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        if (reading.distance == Distance::near && !follows_axes(reading.view)) return {};
      }
    }
    Halo widest;
    for (const auto& entry : inventory_.grids) {
      if (is_distributed(*entry.grid)) widest.include(distribution_of(*entry.grid).halo);
    }
    // The halo, the cells that read it, and as many again by which two windows' ends may differ.
    for (std::int64_t& depth : widest.depth) depth *= 3;
    return widest.depth;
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
    const auto sweeps_window = [](const Sweep& sweep) {
      return sweep.takes_halos || !sweep.anchor;
    };
    return !deep_ && std::ranges::all_of(inventory_.grids, has_room) &&
           std::ranges::all_of(sweeps_, sweeps_window);
  }

  bool is_read_one_way(const Grid& grid) const override {
    const View* first = nullptr;
    std::uint64_t written_at = 0;
    for (const Statement& statement : statements_) {
      const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
      if (assignment != nullptr && assignment->target->grid.get() == &grid) break;
      ++written_at;
    }
    for (const Sweep& sweep : sweeps_) {
      for (const Reading& reading : sweep.readings) {
        if (reading.view.grid.get() != &grid || reading.time > written_at) continue;
        if (first == nullptr) first = &reading.view;
        if (reading.view.placement != first->placement) return false;
      }
    }
    return true;
  }

  void share_results() override { combine_reductions(statements_, ranks_); }

  std::optional<DeepHalos> deep_;
  std::vector<Sweep> sweeps_;  // one for each statement
};

}  // namespace

std::unique_ptr<Task> make_sweep_task(Segment statements, DeviceState& device,
                                      bool may_sweep_halos) {
  return std::make_unique<SweepTask>(std::move(statements), device, may_sweep_halos, std::nullopt);
}

std::unique_ptr<Task> make_deep_task(Segment statements, DeviceState& device,
                                     const DeepHalos& halos) {
  return std::make_unique<SweepTask>(std::move(statements), device, true, halos);
}

}  // namespace heddle::detail
