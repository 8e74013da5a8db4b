#include "runtime/program/routine.hpp"

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/scopes.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/grid_use.hpp"

namespace heddle::detail {

void submit_routine(std::shared_ptr<Routine> routine, std::span<const ViewRef> reads,
                    std::span<const ViewRef> writes, Where where) {
  if (current_scope() != 0) fail(where, "{} cannot stand inside a for_each", routine->name());
  Statement statement{
      RoutineCall{std::move(routine), {reads.begin(), reads.end()}, {writes.begin(), writes.end()}},
      where};
  const auto& call = std::get<RoutineCall>(statement.action);
  const Inventory inventory = inventory_of_program({&statement, 1});
  const auto device = device_of(inventory, where);
  if (device->ranks && !LocalFields::are_wanted())
    fail(where, "{} is not shared out among ranks, so it needs a device that is not distributed",
         call.routine->name());
  if (is_recording_program()) return append_statement(std::move(statement));
  const auto guard = device->lock();
  call.routine->prepare(*device);
  use_grids(*device, inventory.grids, [&] { run_routine(call, *device); });
}

void run_routine(const RoutineCall& call, DeviceState& device) {
  std::vector<Buffer*> buffers;
  for (const auto* views : {&call.reads, &call.writes}) {
    for (const ViewRef& view : *views)
      device.queues().use(*buffers.emplace_back(storage_of(*view->grid).buffer.get()),
                          views == &call.writes);
  }
  call.routine->run(device, buffers);
  device.count_queued();
}

}  // namespace heddle::detail
