// Where every statement goes: into a Program, or at once to the device.
#include "runtime/program/submit.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <heddle/runtime/for_each.hpp>
#include <heddle/runtime/view_ref.hpp>

#include <numeric>
#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/kernel_recorder.hpp"
#include "elements/recorder.hpp"
#include "elements/stored_rates.hpp"
#include "generator/graph/from_statements.hpp"
#include "generator/graph/races.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/held_walls.hpp"
#include "runtime/program/dump.hpp"
#include "runtime/program/executable.hpp"

namespace heddle::detail {
namespace {

constexpr const char* statement_name = "statement";

/// A plan's checks name the user's lines, so it serves no others.
void append_lines(std::span<const Statement> statements, std::string& key) {
  const auto append = [&](Where where) {
    const std::array<std::uintptr_t, 2> line{std::bit_cast<std::uintptr_t>(where.file_name()),
                                             where.line()};
    key.append(reinterpret_cast<const char*>(line.data()), sizeof line);
  };
  for (const Statement& statement : statements) {
    append(statement.where);
    if (const auto* kernel = std::get_if<ItemKernel>(&statement.action))
      for_each_action(kernel->body, [&](const Action& action) { append(action.where); });
  }
}

/// Searches again only when the kernel's form or one of its integers has changed.
void refuse_new_races(const ItemKernel& kernel, const Inventory& inventory, Where where) {
  if (stores_that_may_race(kernel).empty()) return;
  thread_local std::array<std::size_t, 256> cleared{};
  std::size_t digest = std::hash<std::string>()(inventory.key);
  for (const Node* number : inventory.numbers) {
    if (!is_floating(number->type)) boost::hash_combine(digest, number->bits);
  }
  if (cleared[digest % cleared.size()] != digest) refuse_races(kernel, where);
  cleared[digest % cleared.size()] = digest;
}

void run_now(std::span<const Statement> statements) {
  Inventory inventory = inventory_of_immediate(statements);
  const Where where = statements.front().where;
  const auto device = device_of(inventory, where);
  if (const auto* kernel = std::get_if<ItemKernel>(&statements.front().action))
    refuse_new_races(*kernel, inventory, where);
  const ImmediateStageCheck stages(statements, inventory);
  append_lines(statements, inventory.key);
  if (need_ranks(statements, inventory, *device))
    return run_on_ranks(statements, inventory, *device);
  const auto graph = [&] {
    return graph_of_immediate(statements, inventory, device->with_checks(), device->target(),
                              Sharing::on);
  };
  // One call on distributed fields may need many kernels, which is no reason for a warning.
  run_at_once(*device, inventory.key, inventory, graph,
              LocalFields::are_wanted() ? std::nullopt : std::optional(where));
}

/// Null on a device that cannot run, which still dumps its kernels.
std::shared_ptr<Executable> build(DeviceState& device, StepGraphRef graph,
                                  std::optional<Where> origin) {
  const PlanRequest request{std::move(graph), statement_name, device.with_checks(),
                            inspection_for(statement_name), is_profiling()};
  for (Target target = device.target();;) {
    auto built = std::make_shared<Executable>(make_plan(request, target), statement_name, origin);
    if (!device.backend().can_run()) {
      dump_source(built->source(), statement_name);
      return nullptr;
    }
    const std::vector<std::int64_t>& spares = built->plan().spare_bytes;
    if (!request.graph->scratch().empty() &&
        !device.has_room_for(std::reduce(spares.begin(), spares.end())) &&
        std::exchange(target.has_room_for_scratch, false)) {
      continue;
    }
    try {
      built->prepare(device);
      return built;
    } catch (const GroupTooLarge& error) {
      if (error.limit >= target.kernel_group_size) throw;
      target.kernel_group_size = error.limit;
    }
  }
}

/// A number reaches a Scalar without a kernel.
void set_scalar(const View& scalar, const Node& number) {
  std::uint64_t bits = number.bits;
  const Type type = scalar.placement.type;
  if (type == Type::f16) bits = half(static_cast<float>(floating_value(Type::f32, bits))).bits();
  GridStorage& storage = storage_of(*scalar.grid);
  const auto guard = storage.device->lock();
  storage.device->queues().use(*storage.buffer, true);
  storage.device->backend().set(*storage.buffer,
                                std::as_bytes(std::span(&bits, 1)).first(size_of(type)));
  storage.device->count_queued();
  mark_changed(*scalar.grid);
}

/// For fields whose layouts differ, so that neither can take the other's buffer.
void swap_values(const ViewRef& a, const ViewRef& b, Where where) {
  std::vector<Assignment> copies = plain_copy(b, a);
  std::ranges::move(plain_copy(a, b), std::back_inserter(copies));
  assign(copies, where);
}

Shape shape_of(const Counts& counts, std::int64_t least, const char* what, Where where) {
  Shape shape{static_cast<int>(counts.rank)};
  std::copy_n(counts.values.begin(), counts.rank, shape.extents.begin());
  if (std::ranges::min(shape.used()) < least) {
    fail(where, "{} must be at least {}, not {}", what, least, describe(shape));
  }
  return shape;
}

}  // namespace

void run_at_once(DeviceState& device, const std::string& key, const Inventory& inventory,
                 Callback<StepGraphRef()> graph, std::optional<Where> origin) {
  auto guard = device.lock();
  auto executable = device.plans().find(key);
  if (!executable) {
    guard.unlock();
    executable = build(device, graph(), origin);
    if (!executable) return;
    guard.lock();
    device.plans().insert(key, executable);
  }
  RunClock clock;
  use_grids(device, inventory.grids,
            [&] { executable->run(device, inventory, 1, clock, [](int) {}); });
}

void submit(std::span<Statement> statements) {
  if (statements.empty()) return;
  if (!is_recording_program()) return run_now(statements);
  for (Statement& statement : statements) append_statement(std::move(statement));
}

void assign(std::span<const Assignment> assignments, Where where) {
  std::vector<Statement> statements;
  statements.reserve(assignments.size());
  for (const auto& [target, value, reduction] : assignments) {
    const Type stored = live(target, where).placement.type;
    FieldAssignment assignment{target, reduction ? value : for_storing(stored, value), reduction};
    check_assignment(assignment, where);
    statements.push_back({std::move(assignment), where});
  }
  submit(statements);
}

void assign(const ViewRef& target, NodeRef value, Where where) {
  value = for_storing(live(target, where).placement.type, std::move(value));
  Statement statement{FieldAssignment{target, std::move(value), std::nullopt}, where};
  const auto& assignment = std::get<FieldAssignment>(statement.action);
  check_assignment(assignment, where);
  if (target->grid->shape.rank == 0 && is_literal(assignment.value->op) &&
      !is_recording_program() && !is_on_ranks(*target->grid)) {
    return set_scalar(*target, *assignment.value);
  }
  submit({&statement, 1});
}

void swap_contents(const ViewRef& a, const ViewRef& b, Where where) {
  if (current_scope() != 0) fail(where, "fields cannot be swapped inside a for_each");
  const View &first = live(a, where), &second = live(b, where);
  for (const View* view : {&first, &second}) {
    if (!view->is_whole_grid()) {
      fail(where, "swap exchanges whole fields, not {}", describe(*view));
    }
  }
  check_same_place(first, second, where);
  if (first.shape != second.shape) {
    fail(where, "swap needs equal shapes, not {} and {}", describe(first), describe(second));
  }
  check_same_device(*first.grid, *second.grid, where);
  if (first.grid == second.grid) return;
  if (!first.grid->is_laid_out_like(*second.grid)) return swap_values(a, b, where);
  if (is_recording_program() || is_on_ranks(*first.grid)) {
    Statement statement{Exchange{first.grid, second.grid}, where};
    return submit({&statement, 1});
  }
  GridStorage &left = storage_of(*first.grid), &right = storage_of(*second.grid);
  const std::array<Inventory::Entry, 2> both{{{first.grid, true}, {second.grid, true}}};
  const auto guard = left.device->lock();
  use_grids(*left.device, both, [&] { std::swap(left.buffer, right.buffer); });
}

void submit_items(const Counts& count, const Counts* group_size, std::size_t arity,
                  Callback<void(std::span<const NodeRef>)> body, Where where) {
  const Shape counts = shape_of(count, 0, "the count of a for_each", where);
  std::optional<Shape> size;
  if (group_size != nullptr) {
    size = shape_of(*group_size, 1, "the size of a group", where);
    if (size->rank != counts.rank) {
      fail(where, "{} groups cannot have the size {}: give both the same axes", describe(counts),
           describe(*size));
    }
  }
  if (const std::size_t needed = count.rank * (size ? 2 : 1); arity != needed) {
    fail(where, "over {} the body takes {} Index parameters, not {}", describe(counts), needed,
         arity);
  }
  Statement statement{record_kernel(counts, size, body, where), where};
  const auto& kernel = std::get<ItemKernel>(statement.action);
  if (is_recording_program() && !stores_that_may_race(kernel).empty()) refuse_races(kernel, where);
  submit({&statement, 1});
}

}  // namespace heddle::detail
