// Puts the work of another library among the statements.
#pragma once

#include "elements/statement.hpp"
#include "runtime/device/device_state.hpp"

namespace heddle::detail {

/// Its functions are called under the device's lock.
class Routine {
 public:
  virtual ~Routine() = default;
  /// As the user knows it.
  virtual std::string name() const = 0;
  /// Before each run of a Program, which has launched nothing if this throws.
  virtual void prepare(DeviceState& device) = 0;
  /// Queues the work in the compute queue. The buffers are those of the reads and then of the
  /// writes, and may differ at each call.
  virtual void run(DeviceState& device, std::span<Buffer* const> buffers) = 0;
};

/// Runs or records it. Throws on a distributed device.
void submit_routine(std::shared_ptr<Routine> routine, std::span<const ViewRef> reads,
                    std::span<const ViewRef> writes, Where where);
/// Belongs inside `use_grids`.
void run_routine(const RoutineCall& call, DeviceState& device);

}  // namespace heddle::detail
