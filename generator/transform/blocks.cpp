#include "generator/transform/blocks.hpp"

#include <algorithm>

#include "generator/graph/term_walk.hpp"
#include "generator/lower/block_index.hpp"
#include "generator/schedule/hazards.hpp"

namespace heddle::detail {
namespace {

std::int64_t origin_of(const Access& access) { return access.placement.axes[0].origin; }

/// The stage's accesses that change along x, stores first.
std::vector<Access> row_accesses(const Stage& stage) {
  std::vector<Access> accesses;
  accesses.reserve(stage.stores.size());
  for (const Store& store : stage.stores) accesses.push_back(store.target);
  std::ranges::copy(stage.reads(), std::back_inserter(accesses));
  std::erase_if(accesses, [](const Access& access) { return !access.moves_along(0); });
  return accesses;
}

bool can_sweep(const Stage& stage, const std::vector<Access>& accesses, std::int64_t origin) {
  const Grid& first = *accesses.front().grid;
  if (origin < 0 || origin + stage.shape[0] > first.shape[0] ||
      2 * stage.shape[0] <= first.shape[0]) {
    return false;
  }
  const auto is_near = [&](const Access& access) {
    // A ring holds what one set of rules gives.
    const auto has_other_rules = [&](const Access& other) {
      return other.version == access.version && other.folds[0] != access.folds[0];
    };
    const AxisMap& map = access.placement.axes[0];
    return access.grid->layout.blocks == first.layout.blocks && map.source == 0 && map.step == 1 &&
           std::abs(map.origin - origin) <= first.layout.blocks.ring &&
           std::ranges::none_of(accesses, has_other_rules);
  };
  const auto is_at_origin = [&](const Store& store) {
    return store.target.grid->shape.rank == 0 ||
           (store.target.moves_along(0) && origin_of(store.target) == origin);
  };
  return std::ranges::all_of(accesses, is_near) && std::ranges::all_of(stage.stores, is_at_origin);
}

class BlockSweep {
 public:
  BlockSweep(Stage& stage, StepGraph& graph, const Grid& grid, std::int64_t origin)
      : stage_(stage), graph_(graph), grid_(grid), origin_(origin) {
    BlockIndex index(formula_, grid.layout.blocks);
    const TermId slot = formula_.cell(0);
    cell_ = formula_.apply(Op::subtract, index.cell_in(slot), formula_.index(origin));
    is_in_box_ = formula_.is_within(cell_, {0, stage.shape[0]});
    counts_ = formula_.apply(Op::bit_and, is_in_box_, index.is_outside_ring(slot));
  }

  void rewrite() {
    TermCopier moved;
    moved.copy(stage_.formula, stage_.roots(),
               [&](TermId id, const Term& term) { return move(id, term); });
    for (Store& store : stage_.stores) store = move(store, moved[store.bits]);
    for (Reduction& reduction : stage_.reductions) {
      const Type type = formula_[moved[reduction.value]].type;
      const TermId nothing =
          formula_.add({Op::constant, type, {}, identity_literal(reduction.kind, type)});
      reduction.value = formula_.select(counts_, moved[reduction.value], nothing);
    }
    for (Output& output : stage_.outputs) {
      if (output.grid->layout.is_blocked()) output.grid = &graph_.slots_of(*output.grid);
      output.mode = Output::Mode::in_place;
    }
    stage_.formula = std::move(formula_);
    stage_.shape.extents[0] = graph_.slots_of(grid_).shape[0];
    stage_.wanted[0] = {};
    choose_output_modes(stage_, graph_);
  }

 private:
  Access in_slots(Access access) {
    access.placement.axes[0].origin = (origin_of(access) - origin_) * grid_.layout.blocks.lanes;
    access.grid = &graph_.slots_of(*access.grid);
    access.folds[0] = {Fold::any, Fold::any};
    return access;
  }

  TermId move(TermId id, const Term& term) {
    if (term.op == Op::coordinate && term.bits == 0) return cell_;
    if (term.op != Op::read) return formula_.add(term);
    const Access& access = stage_.formula.access(id);
    return formula_.decode(formula_.read(access.moves_along(0) ? in_slots(access) : access),
                           term.type);
  }

  /// What lands in a ring does not matter, since the ring is refreshed before it is read.
  Store move(const Store& store, TermId bits) {
    if (store.target.grid->shape.rank == 0) return {store.target, bits};
    const Access target = in_slots(store.target);
    if (stage_.shape[0] == grid_.shape[0]) return {target, bits};
    Access old = target;
    old.version = std::ranges::find(stage_.outputs, store.target.grid, &Output::grid)->before;
    return {target, formula_.select(is_in_box_, bits, formula_.read(old))};
  }

  Stage& stage_;
  StepGraph& graph_;
  const Grid& grid_;
  std::int64_t origin_;
  Formula formula_;
  TermId cell_ = no_term;  // the stage's own coordinate along x
  TermId is_in_box_ = no_term;
  TermId counts_ = no_term;
};

/// Returns the reads, as they were, whose rings must be fresh.
std::vector<Access> sweep_blocks(Stage& stage, StepGraph& graph) {
  const std::vector<Access> accesses = row_accesses(stage);
  if (accesses.empty() || !accesses.front().grid->layout.is_blocked()) return {};
  const auto centre = std::ranges::find_if(accesses, [&](const Access& access) {
    return can_sweep(stage, accesses, origin_of(access));
  });
  if (centre == accesses.end()) return {};
  // A grid that is also read at one x, in its own terms, could not be told from its slots.
  for (const Access& read : stage.reads()) {
    if (!read.moves_along(0) && read.grid->layout.is_blocked()) return {};
  }
  BlockSweep(stage, graph, *centre->grid, origin_of(*centre)).rewrite();
  std::vector<Access> shifted = accesses;
  std::erase_if(shifted, [&](const Access& each) { return origin_of(each) == origin_of(*centre); });
  return shifted;
}

}  // namespace

void sweep_blocks(StepSchedule& schedule) {
  for (Stage& stage : schedule.stages) {
    // A sweep over blocks also computes on their rings, where a check could fail for nothing.
    if (stage.checks.empty()) stage.ring_reads = sweep_blocks(stage, schedule.graph);
  }
}

}  // namespace heddle::detail
