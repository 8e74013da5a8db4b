// A plan, built for a device. Running it touches no tree: it binds buffers and launches.
#pragma once

#include "elements/inventory.hpp"
#include "generator/plan.hpp"
#include "runtime/device_state.hpp"

namespace heddle::detail {

class Executable {
 public:
  Executable(Plan plan, std::string name) : plan_(std::move(plan)), name_(std::move(name)) {}

  const std::string& source() const { return plan_.source; }
  /// Builds the kernels unless that is done. Best called without the device's lock.
  void prepare(DeviceState& device);

  /// Belongs inside `use_grids`. `step_index` is advanced after each step, and `call` runs the
  /// Program that a statement calls.
  void run(DeviceState& device, const Inventory& inventory, std::int64_t steps,
           std::int64_t& step_index, Callback<void(int)> call);

 private:
  class Run;

  struct Launcher {
    std::unique_ptr<Function> function;
    /// What each argument is bound to now, so that most launches bind nothing.
    std::vector<std::weak_ptr<Buffer>> buffers;
    std::vector<std::optional<std::uint64_t>> numbers;
  };

  Plan plan_;
  std::string name_;
  bool is_prepared_ = false;
  std::shared_ptr<Module> module_;
  std::vector<Launcher> launchers_;  // one for each step
};

}  // namespace heddle::detail
