#include "runtime/distributed/distributed_program.hpp"

#include <fmt/core.h>

#include "elements/handover.hpp"
#include "generator/graph/from_statements.hpp"
#include "generator/transform/cut_for_ranks.hpp"
#include "runtime/distributed/footprint.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/particle_task.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/program/control_flow.hpp"
#include "runtime/program/program_state.hpp"
#include "runtime/program/routine.hpp"
#include "runtime/program/submit.hpp"

namespace heddle::detail {
namespace {

bool is_item_kernel(const Statement& statement) {
  return std::holds_alternative<ItemKernel>(statement.action);
}

bool is_over_listed_cells(const ItemKernel& kernel) {
  return kernel.handover && kernel.handover->role == Handover::Role::at_cells;
}

bool has_only_scalars(std::span<const Statement> statements, const Inventory& inventory) {
  const auto is_scalar = [](const Inventory::Entry& entry) { return entry.grid->shape.rank == 0; };
  return !is_item_kernel(statements[0]) && std::ranges::all_of(inventory.grids, is_scalar);
}

void run_on_own_scalars(std::vector<Statement> statements) {
  const LocalFields local_fields;
  const auto* only = std::get_if<FieldAssignment>(&statements[0].action);
  // This way a number needs no kernel.
  if (only != nullptr && statements.size() == 1 && !only->reduction)
    return assign(only->target, only->value, statements[0].where);
  submit(statements);
}

std::vector<StepGraphRef> segments_of(const StepGraph& graph) {
  const auto remote_reads = [&](const GraphNode& node) {
    std::vector<TermId> edges;
    for (const Reading& reading : Footprint(graph, node).readings) {
      if (reading.distance != Reading::Distance::own) edges.push_back(reading.edge);
    }
    return edges;
  };
  const auto make_like = [](const GridRef& grid) {
    return make_field_like(whole_view(grid, Type::u8))->grid;
  };
  return cut_for_ranks(graph, {remote_reads, make_like});
}

/// Among statements that run at once, only the rule on a wall does.
bool reads_own_results(const StepGraph& graph) {
  const auto is_new = [&](TermId edge) {
    return graph.edge(edge).version >= std::ssize(graph.inventory().grids);
  };
  return std::ranges::any_of(graph.nodes(), [&](const GraphNode& node) {
    return std::ranges::any_of(node.reads, is_new);
  });
}

std::vector<std::unique_ptr<Task>> tasks_for(const StepGraphRef& segment, DeviceState& device,
                                             const Inventory& program, const Options& options) {
  const ItemKernel* items = segment->size() > 0 ? (*segment)[0].items : nullptr;
  std::vector<std::unique_ptr<Task>> only;
  if (items == nullptr) {
    only.push_back(make_sweep_task(segment, device, !segment->runs_at_once()));
  } else if (is_over_listed_cells(*items)) {
    only.push_back(make_listed_task(segment, device));
  } else if (is_over_own_arrays(*items)) {
    only.push_back(make_particle_task(segment, device));
  } else {
    return make_item_tasks(segment, device, program, options.checked);
  }
  return only;
}

ProgramState& program_of(const Call& call) { return static_cast<ProgramState&>(*call.program); }

}  // namespace

DistributedProgram::DistributedProgram(std::span<const Statement> statements,
                                       std::shared_ptr<ProgramPlans> whole, std::string name)
    : statements_(statements),
      whole_(std::move(whole)),
      device_(*whole_->device()),
      name_(std::move(name)),
      statement_digests_(statements) {
  statement_digests_.note_statements(*device_.ranks);
  const StepGraph& graph = *whole_->graph();
  for (const GraphNode& node : graph.nodes()) {
    const auto is_local = [&](TermId edge) { return is_local_array(*graph.edge(edge).grid); };
    if (node.items != nullptr && !node.items->handover &&
        std::ranges::none_of(node.reads, is_local))
      item_reaches_.emplace_back(*node.items);
  }
  for (const StepGraphRef& segment : segments_of(graph)) {
    if (const GraphNode& first = (*segment)[0]; first.body) {
      parts_.push_back({nullptr, &statements[first.statement]});
    } else {
      for (auto& task : tasks_for(segment, device_, whole_->inventory(), whole_->options()))
        parts_.push_back({std::move(task)});
    }
  }
}

void DistributedProgram::meet_if_items_may_fail(Interval steps) {
  const auto may_fail = [&](const ItemReach& items) {
    return whole_->options().checked || items.may_fail(steps);
  };
  if (steps.size() > 0 && std::ranges::any_of(item_reaches_, may_fail))
    device_.ranks->gather({}, {"running a for_each"});
}

void DistributedProgram::plan_deep_steps() {
  const int pinned = whole_->options().tile_depth;
  const std::optional<TileShape> tile = whole_->choices().tile;
  std::uint64_t steps = tile ? tile->depth : 1;
  for (const Ranks::Words& theirs : device_.ranks->gather({steps}, {"choosing a schedule"})) {
    steps = std::min(steps, theirs[0]);
  }
  const DeepHalos halos =
      steps > 1 ? deep_halos(*whole_->graph(), static_cast<int>(steps), pinned == 0) : DeepHalos{};
  deep_steps_ = halos.steps;
  if (deep_steps_ > 1) deep_ = make_sweep_task(whole_->graph(), device_, true, halos);
}

Options DistributedProgram::options_for(const Task& task) const {
  Options options = whole_->options();
  if (&task != deep_.get()) options.tile_depth = std::min(options.tile_depth, 1);
  // Another segment would have the fields put in order at every step.
  if (parts_.size() > 1) options.in_place = false;
  return options;
}

std::vector<Task*> DistributedProgram::prepare(std::int64_t steps) {
  if (steps > 1 && deep_steps_ == 0) plan_deep_steps();
  std::vector<Task*> tasks;
  if (deep_ && steps >= deep_steps_) tasks.push_back(deep_.get());
  if (!deep_ || steps % deep_steps_ != 0) {
    for (const Part& part : parts_) {
      if (part.task) tasks.push_back(part.task.get());
    }
  }
  if (std::ranges::all_of(tasks, &Task::is_built)) return tasks;
  while (std::ranges::count_if(tasks, &Task::fit) > 0) {
  }
  std::vector<Task*> unbuilt = tasks;
  std::erase_if(unbuilt, std::mem_fn(&Task::is_built));
  try {
    for (Task* task : unbuilt) task->build(options_for(*task), name_);
    // So that no build fails in the middle of a step.
    device_.ranks->together("building kernels", [&] {
      for (const Task* task : tasks)
        task->local_program().build(task == deep_.get() ? deep_steps_ : 1);
    });
  } catch (...) {
    for (Task* task : unbuilt) task->discard_build();
    throw;
  }
  return tasks;
}

void DistributedProgram::run(Task& task, std::int64_t step_index, std::int64_t steps) {
  // A Program that this one calls may have widened a halo.
  if (!task.is_built()) {
    task.fit();
    task.build(options_for(task), name_);
  }
  task.run(step_index, steps);
}

void DistributedProgram::run(const Statement& statement, std::int64_t step_index) {
  if (const auto* joint = std::get_if<RoutineCall>(&statement.action))
    return joint->routine->run(device_, {});
  const auto& call = std::get<Call>(statement.action);
  ProgramState& callee = program_of(call);
  if (!call.control) return callee.run(call.steps);
  run_body_by_host(*call.control, device_, step_index, statement.where, [&](std::int64_t step) {
    callee.set_steps_run(step);
    callee.run(1);
  });
}

void DistributedProgram::note_run(std::int64_t steps, std::int64_t step_index, Where where) {
  Ranks& ranks = *device_.ranks;
  std::uint64_t digest = digest_;
  for (const Node* argument : whole_->inventory().numbers)
    digest = fingerprint(std::array{static_cast<std::int64_t>(argument->bits)}, digest);
  ranks.note({"Programs to run, or numbers in one", where}, digest);
  ranks.note({"counts of steps to run", where}, steps);
  if (statement_digests_.uses_step_index())
    ranks.note({"counts of steps run so far, which set_steps_run() sets", where}, step_index);
  statement_digests_.note_scalars(ranks);
}

void DistributedProgram::run(std::int64_t steps, std::int64_t& step_index, Where where) {
  const auto work = [&] {
    for (const auto& [task, statement] : parts_) {
      if (const auto* call = task ? nullptr : std::get_if<Call>(&statement->action))
        program_of(*call).run(0);  // which only builds
    }
    prepare(std::max<std::int64_t>(steps, 1));
    for (; deep_ && steps >= deep_steps_; steps -= deep_steps_, step_index += deep_steps_) {
      run(*deep_, step_index, deep_steps_);
    }
    for (; steps > 0; --steps, ++step_index) {
      for (const auto& [task, statement] : parts_) {
        task ? run(*task, step_index, 1) : run(*statement, step_index);
      }
    }
  };
  device_.ranks->call(where, [&] {
    note_run(steps, step_index, where);
    const std::int64_t first_step = step_index;
    use_grids(device_, whole_->inventory().grids, work);
    meet_if_items_may_fail({first_step, step_index});
  });
  device_.ranks->throw_if_overdue();
}

std::vector<Task*> DistributedProgram::prepare_trials() {
  if (deep_steps_ == 0) plan_deep_steps();
  for (const auto& entry : whole_->inventory().grids) {
    if (is_distributed(*entry.grid)) settle_window(*entry.grid);
  }
  return prepare(deep_steps_);
}

void DistributedProgram::tune(double seconds) {
  device_.ranks->call({}, [&] {
    const std::vector<Task*> tasks = prepare_trials();
    const LocalFields local_fields;
    device_.ranks->together("tuning", [&] {
      for (Task* task : tasks)
        task->local_program().tune(seconds / static_cast<double>(tasks.size()));
    });
  });
}

std::string DistributedProgram::report() {
  Ranks& ranks = *device_.ranks;
  std::vector<Task*> tasks;
  ranks.call({}, [&] { tasks = prepare_trials(); });
  std::int64_t bytes = 0;
  for (const Task* task : tasks) bytes += task->bytes_sent(whole_->inventory());
  std::string text =
      fmt::format("Rank {} of {} sends {} bytes every {}.\n", ranks.rank, ranks.count, bytes,
                  deep_ ? fmt::format("{} steps", deep_steps_) : "step");
  for (const Task* task : tasks) text += task->notes(whole_->inventory());
  const LocalFields local_fields;
  ranks.call({}, [&] {
    ranks.together("reporting", [&] {
      for (Task* task : tasks) text += task->local_program().report();
    });
  });
  return text;
}

bool need_ranks(std::span<const Statement> statements, const Inventory& inventory,
                const DeviceState& device) {
  const auto is_shared = [](const Inventory::Entry& entry) { return is_distributed(*entry.grid); };
  if (!device.ranks) return false;
  return std::ranges::any_of(inventory.grids, is_shared) ||
         (!LocalFields::are_wanted() &&
          (is_item_kernel(statements[0]) || has_only_scalars(statements, inventory)));
}

void run_on_ranks(std::span<const Statement> statements, const Inventory& inventory,
                  DeviceState& device) {
  const auto guard = device.lock();
  Ranks& ranks = *device.ranks;
  const StatementDigests digests(statements);
  if (has_only_scalars(statements, inventory)) {
    return digests.run_on_scalars(ranks, [&] {
      run_on_own_scalars({statements.begin(), statements.end()});
    });
  }
  const StepGraphRef graph = graph_of_immediate(statements, inventory, device.with_checks(),
                                                device.target(), Sharing::off);
  // Planning for one device finds the user's mistakes, and finds the same on every rank.
  if (const std::string key = "whole" + inventory.key; !device.plans().find(key)) {
    Plan plan = make_plan({graph, "statement", device.with_checks()}, device.target());
    device.plans().insert(key, std::make_shared<Executable>(std::move(plan), ""));
  }
  // What it hears of is left for the next wait, since one call of the user's may be many of these.
  ranks.call(statements[0].where, [&] {
    digests.note_statements(ranks);
    digests.note_scalars(ranks);
    use_grids(device, inventory.grids, [&] {
      std::string key = inventory.key;
      for (const StepGraphRef& segment :
           reads_own_results(*graph) ? segments_of(*graph) : std::vector{graph}) {
        for (const auto& task : tasks_for(segment, device, inventory, device.with_checks()))
          task->run_now(key);
        key += '+';
      }
    });
  });
}

}  // namespace heddle::detail
