#include "generator/lower/planner.hpp"

#include <algorithm>

#include "generator/lower/lower_items.hpp"
#include "generator/lower/lower_stage.hpp"
#include "generator/lower/rings.hpp"
#include "generator/lower/tiles/tile_kernel.hpp"
#include "generator/lower/tiles/tile_tail.hpp"

namespace heddle::detail {
namespace {

/// Walks the schedule, keeping track of which slot holds which version.
class Planner {
 public:
  Planner(StepSchedule& schedule, Context context, KernelSink sink)
      : schedule_(schedule), graph_(schedule.graph), context_(std::move(context)), sink_(sink) {
    for (int slot = 0; slot < homes_; ++slot) {
      held_.push_back(slot);
      slots_[slot] = slot;
    }
  }

  Plan plan() {
    auto stage = schedule_.stages.begin();
    for (time_ = 0; time_ < graph_.size(); ++time_) {
      if (schedule_.runs_other_nodes) add_unless_over_cells(graph_[time_]);
      for (; stage != schedule_.stages.end() && stage->first_node == time_; ++stage) {
        refresh_rings(stage->ring_reads, stage->where);
        add_stage(*stage);
      }
    }
    for (const Grid* grid : schedule_.streamed) plan_.streamed.push_back(graph_.place_of(*grid));
    plan_.depth = schedule_.runs_other_nodes ? 1 : 0;
    return std::move(plan_);
  }

 private:
  void put(Version version, int slot) {
    held_[slot] = version;
    slots_[version] = slot;
  }

  void exchange(int a, int b) {
    plan_.steps.emplace_back(ExchangeStep{a, b});
    const Version was_in_a = held_[a];
    put(held_[b], a);
    put(was_in_a, b);
  }

  /// Puts `version` in a spare slot. Until the node ends, nothing else will get that slot.
  int claim_spare(const Grid& grid, Version version) {
    int slot = homes_;
    for (; slot < std::ssize(held_); ++slot) {
      const Spare& spare = spares_[slot - homes_];
      if (spare.like->is_laid_out_like(grid) && spare.claimed_at < time_ &&
          graph_.last_read(held_[slot]) < time_) {
        break;
      }
    }
    if (slot == std::ssize(held_)) {
      held_.push_back(no_version);
      spares_.push_back({&grid});
      plan_.spare_bytes.push_back(grid.bytes());
    }
    spares_[slot - homes_].claimed_at = time_;
    put(version, slot);
    return slot;
  }

  /// Leaves the grid's own slot free to be overwritten.
  void copy_away(const Grid& grid, Version version) {
    plan_.steps.emplace_back(CopyStep{graph_.place_of(grid), claim_spare(grid, version)});
  }

  void launch(Kernel kernel, Where where) {
    plan_.steps.emplace_back(sink_(std::move(kernel), where));
  }

  void refresh_rings(const std::vector<Access>& reads, Where where) {
    std::vector<Access> stale;
    for (const Access& read : reads) {
      const auto [entry, is_new] = fresh_rings_.try_emplace(
          {read.version, read.placement.byte_offset, read.placement.type}, read.folds[0]);
      if (is_new || entry->second != read.folds[0]) stale.push_back(read);
      entry->second = read.folds[0];
    }
    if (!stale.empty()) launch(lower_ring_refresh(stale, slots_, context_), where);
  }

  /// Redirects each reduction to a row of partial results, and returns the stage that ends them.
  Stage split_reductions(Stage& stage, std::int64_t groups) {
    Stage finish;
    finish.shape = {1, {groups, 1, 1, 1}};
    finish.finishes_reductions = true;
    finish.where = stage.where;
    for (Reduction& reduction : stage.reductions) {
      const Type type = stage.formula[reduction.value].type;
      const Access partial = graph_.add_temporary("partial", type, finish.shape, stage.last_node);
      const TermId value = finish.formula.decode(finish.formula.read(partial), type);
      finish.reductions.push_back({reduction.kind, value, reduction.targets});
      for (const Access& target : std::exchange(reduction.targets, {partial})) {
        const auto output = std::ranges::find(stage.outputs, target.grid, &Output::grid);
        finish.outputs.push_back(*output);
        stage.outputs.erase(output);
      }
      stage.outputs.push_back({partial.grid, no_version, partial.version});
    }
    return finish;
  }

  void add_stage(Stage& stage) {
    const ScheduledSweep scheduled = schedule_stage(stage, context_);
    std::optional<Stage> finish;
    if (const auto groups = scheduled.schedule.groups(scheduled.sweep);
        groups > 1 && !stage.reductions.empty()) {
      finish = split_reductions(stage, groups);
    }
    for (const Output& output : stage.outputs) {
      if (output.before == no_version || output.mode == Output::Mode::separate) {
        claim_spare(*output.grid, output.after);
        continue;
      }
      if (output.mode == Output::Mode::after_copy) copy_away(*output.grid, output.before);
      put(output.after, graph_.place_of(*output.grid));
    }
    if (!plan_.steps.empty()) context_.rim = {};
    launch(lower_stage(stage, scheduled, slots_, context_), stage.where);
    for (const Output& output : stage.outputs) {
      if (output.mode == Output::Mode::separate) {
        exchange(graph_.place_of(*output.grid), slots_.at(output.after));
      }
    }
    if (finish) add_stage(*finish);
  }

  /// For a grid that is changed in place, by means that the plan does not look into.
  void overwrite_in_place(const Access& write) {
    const Version before = graph_.version_at(*write.grid, time_);
    if (graph_.last_read(before) > time_) copy_away(*write.grid, before);
    put(write.version, graph_.place_of(*write.grid));
  }

  /// A temporary of u32, for this node.
  Access add_zeros(std::string name, std::int64_t words, Where where) {
    Stage stage;
    stage.shape = {1, {words, 1, 1, 1}};
    stage.where = where;
    const Access zeros = graph_.add_temporary(std::move(name), Type::u32, stage.shape, time_);
    stage.stores = {{zeros, stage.formula.constant(Type::u32, {})}};
    stage.outputs = {{zeros.grid, no_version, zeros.version}};
    add_stage(stage);
    return zeros;
  }

  /// Results go to second buffers, since a tile's halo reads what other tiles own.
  void add_tiles(const GraphNode& node) {
    const Cascade& cascade = node.tile->cascade;
    const Tiles tiles(cascade, node.tile->shape, context_.target);
    for (const Access& outlet : cascade.outlets) overwrite_in_place(outlet);
    for (const Cascade::Result& result : cascade.results)
      claim_spare(*result.target.grid, result.target.version);
    std::vector<Access> partials;
    for (const Cascade::Total& total : cascade.totals) {
      const Access& partial = partials.emplace_back(graph_.add_temporary(
          "partial", cascade.formula[total.value].type, {1, {tiles.groups(), 1, 1, 1}}, time_));
      claim_spare(*partial.grid, partial.version);
    }
    if (!plan_.steps.empty()) context_.rim = {};
    const TileBuffers buffers{slots_, partials};
    const bool on_gpu = context_.target.architecture == Architecture::gpu;
    launch((on_gpu ? lower_gpu_tiles : lower_cpu_tiles)(tiles, buffers, context_), node.where);
    if (const Repairs* repairs = node.tile->repairs.get())
      launch(lower_gpu_tiles({*repairs, context_.target}, buffers, context_), node.where);
    if (!partials.empty()) launch(lower_tile_tail(cascade, buffers, context_), node.where);
    for (const Cascade::Result& result : cascade.results) {
      const Grid& grid = *result.target.grid;
      if (!graph_.is_scratch(grid))
        exchange(graph_.place_of(grid), slots_.at(result.target.version));
    }
  }

  void add_unless_over_cells(const GraphNode& node) {
    if (node.kind == GraphNode::Kind::swap) {
      exchange(graph_.place_of(*node.writes[0].grid), graph_.place_of(*node.writes[1].grid));
    } else if (node.kind == GraphNode::Kind::call) {
      for (const Access& write : node.writes) overwrite_in_place(write);
      fresh_rings_.clear();
      plan_.steps.emplace_back(CallStep{node.statement});
    } else if (node.kind == GraphNode::Kind::tile) {
      add_tiles(node);
    } else if (node.kind == GraphNode::Kind::items) {
      Shadows shadows = shadows_for(graph_, node, context_);
      if (shadows.words > 0) shadows.buffer = add_zeros("shadows", shadows.words, node.where);
      Kernel kernel = lower_items(graph_, node, slots_, shadows, context_);
      for (const Access& write : node.writes) overwrite_in_place(write);
      launch(std::move(kernel), node.where);
    }
  }

  StepSchedule& schedule_;
  StepGraph& graph_;
  Context context_;
  KernelSink sink_;
  int homes_ = static_cast<int>(graph_.inventory().grids.size());  // the slots that are grids' own
  int time_ = 0;
  Plan plan_;
  std::vector<Version> held_;
  Slots slots_;
  struct Spare {
    /// It serves only grids laid out like this one, so that a simulator's buffer keeps its gaps.
    const Grid* like = nullptr;
    int claimed_at = 0;
  };
  std::vector<Spare> spares_;
  /// For each member of a version whose rings are fresh, the folds that filled them.
  std::map<std::tuple<Version, std::int64_t, Type>, std::array<Fold, 2>> fresh_rings_;
};

}  // namespace

Plan lower_schedule(StepSchedule schedule, const Context& context, KernelSink sink) {
  return Planner(schedule, context, sink).plan();
}

}  // namespace heddle::detail
