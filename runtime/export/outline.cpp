#include "runtime/export/outline.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "generator/graph/check.hpp"
#include "generator/graph/graph_writer.hpp"
#include "generator/passes.hpp"
#include "generator/print/names.hpp"
#include "runtime/export/dense_copy.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/program/program_state.hpp"
#include "runtime/program/routine.hpp"

namespace heddle::detail {
namespace {

std::shared_ptr<ProgramPlans> plans_of(Recording& program) {
  return static_cast<ProgramState&>(program).plans();
}

/// A launcher is a fixed list of kernels.
void refuse_other_work(const Recording& program) {
  for (const auto& [action, where, substitute] : program.statements) {
    if (const auto* kernel = std::get_if<ItemKernel>(&action);
        kernel != nullptr && kernel->handover)
      fail(where, "a Program with Points cannot be exported, since their tables would not be");
    if (const auto* routine = std::get_if<RoutineCall>(&action))
      fail(where, "a Program with {} cannot be exported", routine->routine->name());
    if (const auto* call = std::get_if<Call>(&action); call != nullptr && call->control)
      fail(where, "a Program with {} cannot be exported, nor one with an iterative solve",
           call->control->name());
  }
}

/// No values are exported, and the user does not know those of a Domain's tables.
void refuse_tables_of_domains(const Recording& program, const Inventory& inventory) {
  for_each_view(program.statements, [&](const View& view) {
    if (!view.staggering) return;
    const std::scoped_lock lock(view.staggering.domain->mutex);
    for (const ViewRef& table : std::views::values(view.staggering.domain->tables)) {
      if (std::ranges::count(inventory.grids, table->grid, &Inventory::Entry::grid) == 0) continue;
      fail(
          "a Program that uses position(), cell_width() or a stretched axis cannot be exported: "
          "keep those numbers in fields of your own");
    }
  });
}

class Outliner {
 public:
  Outliner(const Program& program, Dialect dialect)
      : dialect_(dialect),
        plans_(plans_of(recording_of(program))),
        dense_(recording_of(program).statements, *plans_->graph()) {
    outline_.name = identifier_for(program.name());
    refuse_tables_of_domains(recording_of(program), plans_->inventory());
    add_grids(plans_->inventory());
    add_part(recording_of(program), outline_.name);
    add_scratch();
    count_rounds();
    outline_.probe_limit = probe_limit_of(recording_of(program));
  }

  Outline take() { return std::move(outline_); }

 private:
  void add_grids(const Inventory& inventory) {
    std::vector<Outline::Slot> arguments, own;
    for (const auto& [grid, written, is_private] : inventory.grids) {
      const GridRef& copy = dense_.copy_of(*grid);
      if (grid->name.empty() && written && storage_of(*grid).is_made_in_program) {
        own.push_back({"", copy->bytes(), copy});
        continue;
      }
      if (grid->layout.is_blocked()) {
        fail("{} is blocked, so it has no strides: export needs another layout", describe(*grid));
      }
      const char* unnamed = grid->shape.rank == 0 ? "scalar" : "field";
      arguments.push_back({identifier_for(grid->name.empty() ? unnamed : grid->name), copy->bytes(),
                           copy, dense_.members_of(*grid)});
    }
    std::ranges::stable_sort(arguments, {}, &Outline::Slot::name);
    Names names;
    for (const char* taken : {"program", "steps", "run"}) names.claim(taken);
    for (Outline::Slot& argument : arguments) argument.name = names.claim(argument.name);
    outline_.arguments = static_cast<int>(arguments.size());
    outline_.slots = std::move(arguments);
    outline_.slots.insert(outline_.slots.end(), own.begin(), own.end());
    add_spare(sizeof(CheckRecord));
    outline_.grids = static_cast<int>(outline_.slots.size());
  }

  int add_spare(std::int64_t bytes) {
    outline_.slots.push_back({"", bytes});
    return static_cast<int>(outline_.slots.size()) - 1;
  }

  int add_part(Recording& recording, const std::string& name) {
    refuse_other_work(recording);
    const std::shared_ptr<ProgramPlans> plans = plans_of(recording);
    if (!plans->inventory().numbers.empty())
      fail("a Program with host arguments cannot be exported: use Scalars");
    Options options = plans->options();
    options.checked = options.check_nan = false;
    const Target target =
        target_in(dialect_, plans->device() ? plans->device()->target() : Target{});
    if (target.architecture == Architecture::cpu) outline_.is_for_cpu = true;
    const StepGraphRef graph = on_other_grids(
        *static_cast<ProgramState&>(recording).graph_for(plans->inventory(), options, target),
        [&](const GridRef& grid) { return dense_.copy_of(*grid); });
    Outline::Part part{name, make_plan({graph, name, options}, target), {}, {}};
    for (const auto& entry : graph->inventory().grids) {
      const auto found = std::ranges::find(outline_.slots, entry.grid, &Outline::Slot::grid);
      if (found == outline_.slots.end())
        internal_error("a callee has a grid that its caller lacks");
      part.slots.push_back(static_cast<int>(found - outline_.slots.begin()));
    }
    for (const std::int64_t bytes : part.plan.spare_bytes) part.slots.push_back(add_spare(bytes));
    for (const Step& step : part.plan.steps) {
      const auto* call_step = std::get_if<CallStep>(&step);
      if (call_step == nullptr) continue;
      const Call& call = std::get<Call>(recording.statements[call_step->statement].action);
      const auto [entry, is_new] = parts_.try_emplace(call.program.get());
      if (is_new)
        entry->second =
            add_part(*call.program, fmt::format("{}_part{}", outline_.name, parts_.size()));
      part.callees.push_back({entry->second, call.steps});
    }
    outline_.parts.push_back(std::move(part));
    return static_cast<int>(outline_.parts.size()) - 1;
  }

  /// Two grids that have traded buffers need a third to trade back.
  void add_scratch() {
    for (const Outline::Part& part : outline_.parts) {
      for (const Step& step : part.plan.steps) {
        const auto* exchange = std::get_if<ExchangeStep>(&step);
        if (exchange == nullptr) continue;
        for (const int slot : {part.slots[exchange->a], part.slots[exchange->b]}) {
          const int scratch = spare_of(outline_.slots[slot].bytes);
          outline_.slots[slot].scratch = scratch;
        }
      }
    }
  }

  void count_rounds() {
    outline_.parts.back().rounds = 1;
    for (const auto& part : std::views::reverse(outline_.parts)) {
      for (const auto [callee, steps] : part.callees)
        outline_.parts[callee].rounds += part.rounds * static_cast<double>(steps);
    }
  }

  int spare_of(std::int64_t bytes) {
    for (int slot = outline_.grids; slot < std::ssize(outline_.slots); ++slot) {
      if (outline_.slots[slot].bytes == bytes) return slot;
    }
    return add_spare(bytes);
  }

  Dialect dialect_;
  std::shared_ptr<ProgramPlans> plans_;
  DenseCopy dense_;
  Outline outline_;
  std::map<const Recording*, int> parts_;
};

}  // namespace

Outline outline_of(const Program& program, Dialect dialect) {
  return Outliner(program, dialect).take();
}

}  // namespace heddle::detail
