#include "generator/planner.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/kernel_list.hpp"
#include "generator/lower/lower_items.hpp"
#include "generator/lower/lower_stage.hpp"
#include "generator/lower/rings.hpp"
#include "generator/schedule/fuse.hpp"
#include "generator/transform/blocks.hpp"
#include "generator/transform/in_place.hpp"
#include "generator/transform/reorder.hpp"

namespace heddle::detail {
namespace {

void check_options(const Options& options, const Target& target) {
  const int width = options.vector_width;
  if (width < 0 || width > 16 || (width & (width - 1)) != 0) {
    fail("vector_width is {}, but must be 1, 2, 4, 8 or 16, or 0 to let the library choose", width);
  }
  const auto check_range = [](const char* name, std::int64_t value, std::int64_t limit) {
    if (value < 0 || value > limit)
      fail("{} is {}, but must lie between 0 and {}", name, value, limit);
  };
  constexpr int max_depth = 64, max_cells = 1 << 20;
  const bool on_gpu = target.architecture == Architecture::gpu;
  check_range("tile_depth", options.tile_depth, max_depth);
  check_range("rows", options.rows, max_cells);
  check_range("march", options.march, max_cells);
  check_range("group[0]", options.group[0], on_gpu ? target.max_group_extents[0] : max_cells);
  check_range("group[1]", options.group[1], on_gpu ? target.max_group_extents[1] : max_cells);
  const std::int64_t items =
      std::int64_t{std::max(options.group[0], 1)} * std::max(options.group[1], 1);
  if (on_gpu) check_range("the size of the group", items, target.max_group_size);
}

/// Walks the statements, keeping track of which slot holds which version.
class Planner {
 public:
  Planner(const PlanRequest& request, const Target& target)
      : context_(context_of(request, target)),
        ordering_(request.is_immediate || request.options.checked
                      ? Ordering{}
                      : sink_statements(request.statements, *request.inventory, context_)),
        statements_(ordering_.statements.empty()
                        ? request.statements
                        : std::span<const Statement>(ordering_.statements)),
        in_place_phase_(request.in_place_phase),
        history_(statements_, *request.inventory, request.is_immediate, ordering_.recorded_at),
        kernels_(request, target),
        homes_(static_cast<int>(request.inventory->grids.size())) {
    for (int slot = 0; slot < homes_; ++slot) {
      held_.push_back(slot);
      slots_[slot] = slot;
    }
  }

  Plan plan() {
    while (statement_ < std::ssize(statements_)) {
      const auto& next = statements_[statement_].action;
      if (in_place_phase_ != InPlacePhase::restore_order ||
          std::holds_alternative<FieldAssignment>(next)) {
        std::visit([this](const auto& action) { add(action); }, next);
      }
      ++statement_;
    }
    plan_.source = kernels_.text();
    if (in_place_phase_ == InPlacePhase::restore_order) plan_.depth = 0;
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

  /// Puts `version` in a spare slot. Until the statement ends, nothing else will get that slot.
  int claim_spare(const Grid& grid, Version version) {
    int slot = homes_;
    for (; slot < std::ssize(held_); ++slot) {
      const Spare& spare = spares_[slot - homes_];
      if (spare.like->is_laid_out_like(grid) && spare.claimed_at < statement_ &&
          history_.last_read(held_[slot]) < statement_) {
        break;
      }
    }
    if (slot == std::ssize(held_)) {
      held_.push_back(no_version);
      spares_.push_back({&grid});
      plan_.spare_bytes.push_back(grid.bytes());
    }
    spares_[slot - homes_].claimed_at = statement_;
    put(version, slot);
    return slot;
  }

  /// Leaves the grid's own slot free to be overwritten.
  void copy_away(const Grid& grid, Version version) {
    plan_.steps.emplace_back(CopyStep{history_.place_of(grid), claim_spare(grid, version)});
  }

  void launch(const Kernel& kernel, Where where) {
    plan_.steps.emplace_back(kernels_.add(kernel, where));
  }

  void add(const FieldAssignment& /*first*/) {
    const auto fusible =
        ordering_.statements.empty() ? statements_ : ordering_.up_to_next_stage(statement_);
    auto [stages, last, terms] = fuse(fusible, statement_, context_, history_);
    terms_ += static_cast<std::size_t>(terms);
    if (terms_ > max_nodes) {
      fail(statements_[last].where,
           "the kernels have more than {} operations, since each computes a shared expression "
           "anew: store that in a Field",
           max_nodes);
    }
    std::vector<const Grid*> streamed;
    if (in_place_phase_ != InPlacePhase::off && stages.size() == 1)
      streamed = stream_in_place(stages[0], in_place_phase_, context_, history_);
    for (const Grid* grid : streamed) plan_.streamed.push_back(history_.place_of(*grid));
    if (in_place_phase_ == InPlacePhase::restore_order && streamed.empty()) stages.clear();
    for (Stage& stage : stages) {
      // A sweep over blocks also computes on their rings, where a check could fail for nothing.
      if (stage.checks.empty()) refresh_rings(sweep_blocks(stage, history_), stage.where);
      add_stage(stage);
    }
    statement_ = last;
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
      const Access partial =
          history_.add_temporary("partial", type, finish.shape, stage.last_statement);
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
      put(output.after, history_.place_of(*output.grid));
    }
    if (!plan_.steps.empty()) context_.rim = {};
    launch(lower_stage(stage, scheduled, slots_, context_), stage.where);
    for (const Output& output : stage.outputs) {
      if (output.mode == Output::Mode::separate) {
        exchange(history_.place_of(*output.grid), slots_.at(output.after));
      }
    }
    if (finish) add_stage(*finish);
  }

  /// For a statement that changes grids in place, by means that the plan does not look into.
  void overwrite_in_place() {
    for (const Grid* grid : history_.written_by(statement_)) {
      const Version before = history_.version_at(*grid, statement_);
      if (history_.last_read(before) > statement_) copy_away(*grid, before);
      put(history_.version_at(*grid, statement_ + 1), history_.place_of(*grid));
    }
  }

  /// A temporary of u32, for this statement.
  Access add_zeros(std::string name, std::int64_t words, Where where) {
    Stage stage;
    stage.shape = {1, {words, 1, 1, 1}};
    stage.where = where;
    const Access zeros =
        history_.add_temporary(std::move(name), Type::u32, stage.shape, statement_);
    stage.stores = {{zeros, stage.formula.constant(Type::u32, {})}};
    stage.outputs = {{zeros.grid, no_version, zeros.version}};
    add_stage(stage);
    return zeros;
  }

  void add(const ItemKernel& kernel) {
    const Where where = statements_[statement_].where;
    Shadows shadows = shadows_for(kernel, context_);
    if (shadows.words > 0) shadows.buffer = add_zeros("shadows", shadows.words, where);
    const Kernel lowered =
        lower_items(kernel, statement_, history_, slots_, shadows, context_, where);
    overwrite_in_place();
    launch(lowered, where);
  }

  void add(const Call& /*call*/) {
    overwrite_in_place();
    fresh_rings_.clear();
    plan_.steps.emplace_back(CallStep{statement_});
  }

  void add(const Exchange& swap) {
    exchange(history_.place_of(*swap.a), history_.place_of(*swap.b));
  }

  Context context_;
  Ordering ordering_;
  std::span<const Statement> statements_;
  InPlacePhase in_place_phase_;
  History history_;
  KernelList kernels_;
  int homes_;  // the slots that are grids' own
  int statement_ = 0;
  std::size_t terms_ = 0;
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

Context context_of(const PlanRequest& request, const Target& target) {
  Context context{target, request.options, {}, request.rim, request.is_share};
  for (const Node* number : request.inventory->numbers) {
    context.numbers.emplace(number, static_cast<int>(context.numbers.size()));
  }
  return context;
}

Plan make_plan(const PlanRequest& request, const Target& target) {
  check_options(request.options, target);
  return Planner(request, target).plan();
}

}  // namespace heddle::detail
