#include "generator/lower/lower_stage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/lower/accumulator.hpp"
#include "generator/lower/checks/reporter.hpp"
#include "generator/lower/fpga/pipeline.hpp"
#include "generator/lower/loop_nest.hpp"
#include "generator/lower/windows.hpp"
#include "generator/schedule/work.hpp"

namespace heddle::detail {
namespace {

class StageLowering {
 public:
  StageLowering(const Stage& stage, const ScheduledSweep& scheduled, const Slots& slots,
                const Context& context)
      : stage_(stage),
        sweep_(scheduled.sweep),
        schedule_(scheduled.schedule),
        architecture_(context.target.architecture),
        max_table_bytes_(context.target.constant_memory_bytes),
        operands_(builder_, context, slots),
        cells_(builder_, operands_, schedule_, context.options),
        nest_(builder_, sweep_, schedule_, context.rim),
        reporter_(builder_, operands_, context),
        checks_nan_(context.options.check_nan),
        values_(stage.formula.size(), no_value) {}

  Kernel lower() {
    builder_.kernel().instructions.reserve(2 * sweep_.terms.size());
    declare_memories();
    cells_.siblings = sweep_.reads;
    schedule_.is_pipelined ? emit_pipeline() : emit_nest();
    if (operands_.table_bytes() > max_table_bytes_) {
      fail(stage_.where, "this kernel's tables take {} bytes; the limit is {}: use an Array",
           operands_.table_bytes(), max_table_bytes_);
    }
    Kernel& kernel = builder_.kernel();
    nest_.groups().finish(schedule_.group);
    kernel.summary = summary();
    kernel.work = work_of(stage_);
    if (schedule_.width > 1 && !schedule_.owns_rows) kernel.tolerated_spill = 160;
    for (const std::string& note : {stage_.why_it_ends, std::string(schedule_.why_narrow)}) {
      if (!note.empty()) kernel.notes.push_back(note);
    }
    return std::move(kernel);
  }

 private:
  void emit_pipeline() {
    pipeline_.emplace(builder_, operands_, cells_, stage_, sweep_, schedule_.width);
    pipeline_->emit([&](const Position& position) { emit_cells(position, from_memory); });
  }

  void emit_nest() {
    const Coordinates& span = schedule_.span;
    for (const Reduction& reduction : stage_.reductions) {
      accumulators_.emplace_back(builder_, reduction.kind, stage_.formula[reduction.value].type,
                                 schedule_.width, span[0] * span[1] * span[2] * span[3],
                                 architecture_);
    }
    nest_.emit([&](const Position& position) {
      if (schedule_.march_axis >= 0) return march(position);
      emit_cells(position, from_memory);
    });
    store_reductions();
  }

  void declare_memories() {
    for (const Sweep::Write& write : sweep_.writes) {
      const Output& output = *std::ranges::find(stage_.outputs, write.target.grid, &Output::grid);
      operands_.memory(write.target, true, output.mode == Output::Mode::in_place ? "" : "_next");
    }
    for (const Reduction& reduction : stage_.reductions) {
      for (const Access& target : reduction.targets) operands_.memory(target, true);
    }
    for (const auto& [access, box] : loads_) {
      Memory& memory = builder_.memory(operands_.memory(access));
      memory.is_invariant = !memory.written;
      memory.is_shared = schedule_.owns_rows;
    }
  }

  void march(const Position& first) {
    Windows windows(builder_, operands_, cells_, schedule_.march_axis);
    // A dry run finds the pieces. Nothing uses its values, so they are never printed.
    const auto note = [&](const Piece& piece) {
      windows.note(piece, first);
      return no_value;
    };
    for (const auto& [access, box] : loads_) cells_.load(access, first, box, note);
    windows.prime(first);
    nest_.march(first, [&](const Position& position) {
      windows.lead(position);
      emit_cells(position, [&](const Piece& piece) { return windows.find(piece, position); });
      windows.advance();
    });
  }

  /// Such as `u_xp1`, for `u` one cell further along x than the stage's first field.
  std::string name_of(const Access& access) {
    std::string name = operands_.name_of(*access.grid);
    if (access.grid->shape.rank == 0) return name + "_value";
    const Access& first = *field_accesses_.front();
    const std::size_t plain = name.size();
    for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
      const std::int64_t offset =
          access.placement.axes[axis].origin - first.placement.axes[axis].origin;
      if (offset == 0) continue;
      name += fmt::format("_{}{}{}", "xyzw"[axis], offset < 0 ? 'm' : 'p', std::abs(offset));
    }
    return name.size() == plain ? name + "_here" : name;
  }

  Value load(const Access& access, const Position& position, const Box& box, PieceSource pieces) {
    Value value = pipeline_ ? pipeline_->tap(access) : no_value;
    if (value == no_value) value = cells_.load(access, position, box, pieces);
    const bool is_kept = builder_[value].code == Code::load && builder_[value].operands.empty();
    return is_kept ? value : builder_.named(value, name_of(access));
  }

  Value coordinate(std::size_t axis, const Position& position) {
    const Value cell = builder_.plus(position[axis], -sweep_.cells[axis].begin);
    return builder_.ramp(cell, axis == 0 ? 1 : 0, schedule_.width);
  }

  Value evaluate(const Term& term, const Position& position) {
    if (term.op == Op::coordinate) return coordinate(term.bits, position);
    if (term.op == Op::load) {
      const Value elements = values_[term.operands.back()];
      Values lanes(builder_[elements].lanes);
      for (int lane = 0; lane < std::ssize(lanes); ++lane)
        lanes[lane] = builder_.extract(elements, lane);
      return operands_.gather(stage_.formula, term, std::move(lanes));
    }
    Values operands;
    for (const TermId operand : term.operands) operands.push_back(values_[operand]);
    return operands_.evaluate(stage_.formula, term, std::move(operands));
  }

  void emit_cells(const Position& position, PieceSource pieces) {
    auto read = sweep_.reads.begin();
    for (const TermId id : sweep_.terms) {
      const Term& term = stage_.formula[id];
      values_[id] = term.op == Op::read ? load((read++)->access, position, sweep_.cells, pieces)
                                        : evaluate(term, position);
      // A read that stands for a spilled condition.
      if (term.op == Op::read && term.type == Type::boolean)
        values_[id] = builder_.decode(values_[id], term.type);
    }
    const Value inside = cells_.is_inside(position, sweep_.cells);
    for (const CellCheck& each : stage_.checks) {
      Values numbers;
      for (int k = 0; k < each.check.rank; ++k)
        numbers.push_back(each.numbers.empty() ? coordinate(k, position)
                                               : values_[each.numbers[k]]);
      reporter_.report(builder_.both(inside, values_[each.fails]), each.check, numbers);
    }
    // Every load comes before the first store, since a store may be in place.
    std::vector<std::pair<Box, std::vector<std::pair<const Access*, Value>>>> stores;
    for (const Sweep::Write& write : sweep_.writes) {
      Value value = values_[write.bits];
      if (write.carried) {
        value = builder_.select(inside, value, load(*write.carried, position, write.box, pieces));
      }
      if (sweep_.writes.size() > 1) {
        builder_.named(value, operands_.name_of(*write.target.grid) + "_new");
      }
      if (stores.empty() || stores.back().first != write.box) stores.push_back({write.box, {}});
      stores.back().second.emplace_back(&write.target, value);
    }
    for (std::size_t i = 0; i < accumulators_.size(); ++i) {
      accumulators_[i].add(values_[stage_.reductions[i].value], inside);
    }
    if (pipeline_) pipeline_->reduce(values_, inside);
    if (schedule_.owns_rows) builder_.barrier();
    for (const auto& [box, values] : stores) cells_.store(values, position, box);
  }

  void store_reductions() {
    if (accumulators_.empty()) return;
    std::vector<Value> totals;
    totals.reserve(accumulators_.size());
    for (Accumulator& accumulator : accumulators_) totals.push_back(accumulator.total());
    const Value item = nest_.item_number();
    const Coordinates& group = schedule_.group;
    Accumulator::combine_group(builder_, accumulators_, totals, item,
                               group[0] * group[1] * group[2]);
    builder_.branch(builder_.apply(Op::equal, item, builder_.index(0)), [&] {
      for (std::size_t i = 0; i < totals.size(); ++i) {
        if (checks_nan_ && is_floating(builder_[totals[i]].type)) {
          reporter_.report(builder_.apply(Op::isnan, Type::boolean, {totals[i]}),
                           {"a reduction gives NaN", 0, stage_.where}, {});
        }
        for (const Access& target : stage_.reductions[i].targets) {
          const int memory = operands_.memory(target);
          const Value bits = builder_.convert(builder_.memory(memory).type, totals[i]);
          builder_.store(memory, nest_.groups().number(), bits);
        }
      }
    });
  }

  std::string summary() const {
    if (stage_.finishes_reductions)
      return fmt::format("Combines {} partial results.", stage_.shape[0]);
    if (stage_.shape.rank == 0) return "Updates scalars.";
    Shape tile{stage_.shape.rank, schedule_.span};
    tile.extents[0] *= schedule_.width;
    return fmt::format("{} cells; a work-item takes {}, at vector width {}.",
                       describe(stage_.shape), describe(tile), schedule_.width);
  }

  const Stage& stage_;
  const Sweep& sweep_;
  const Schedule& schedule_;
  Architecture architecture_;
  std::int64_t max_table_bytes_;
  Builder builder_;
  KernelOperands operands_;
  VectorAccess cells_;
  LoopNest nest_;
  Reporter reporter_;
  bool checks_nan_;
  std::vector<const Access*> field_accesses_ = sweep_.field_accesses();
  std::vector<Sweep::Load> loads_ = sweep_.loads();
  std::vector<Accumulator> accumulators_;
  std::optional<Pipeline> pipeline_;
  std::vector<Value> values_;
};

}  // namespace

Kernel lower_stage(const Stage& stage, const ScheduledSweep& scheduled, const Slots& slots,
                   const Context& context) {
  return StageLowering(stage, scheduled, slots, context).lower();
}

}  // namespace heddle::detail
