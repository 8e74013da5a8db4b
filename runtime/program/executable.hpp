// A plan, built for a device. Running it touches no tree: it binds buffers and launches.
#pragma once

#include <functional>
#include <heddle/elements/error.hpp>

#include "elements/inventory.hpp"
#include "generator/plan.hpp"
#include "runtime/device/device_state.hpp"

namespace heddle::detail {

/// Exchanges halos with other ranks. If it is given work that needs none, it launches that
/// meanwhile. It is emptied when it is called.
using HaloWait = std::function<void(const std::function<void()>& interior)>;

/// The driver allows a built kernel fewer items in a group than its plan has. If the library chose
/// that size, a plan for a target with this `kernel_group_size` will do.
struct GroupTooLarge : Error {
  GroupTooLarge(const std::string& message, std::int64_t items) : Error(message), limit(items) {}
  std::int64_t limit;
};

/// Where a run has got to.
struct RunClock {
  std::int64_t step = 0;
  std::vector<std::int64_t> leads = {};  // of the inlined Programs; see `StepCount`
};

class Executable {
 public:
  /// `origin` is the user's statement that asks for this build, if one does.
  Executable(Plan plan, std::string name, std::optional<Where> origin = {})
      : plan_(std::move(plan)), name_(std::move(name)), origin_(origin) {}

  const Plan& plan() const { return plan_; }
  const std::string& source() const { return plan_.source; }
  /// From now on, each kernel is timed. The plan must have its analysis.
  const std::shared_ptr<PlanTimes>& start_timing(const DeviceState& device);
  /// Of the kernel that a step of the plan launches, once it is built.
  const Function::Resources& resources(std::size_t step) const {
    return launchers_[step].function->resources;
  }
  /// Whether, as built, any kernel spills more than its plan tolerates.
  bool spills_much() const { return spills_much_; }
  /// Builds the kernels unless that is done. Best called without the device's lock.
  void prepare(DeviceState& device);

  /// Belongs inside `use_grids`. The clock is advanced after each pass, and `call` runs the
  /// Program that a statement calls.
  void run(DeviceState& device, const Inventory& inventory, std::int64_t repeats, RunClock& clock,
           Callback<void(int)> call, HaloWait* halos = nullptr);
  /// For a plan that only launches, with these buffers in its first slots.
  void run_on(DeviceState& device, std::span<BufferRef> buffers);

 private:
  class Run;

  struct Launcher {
    std::unique_ptr<Function> function;
    std::size_t kernel = 0;  // counting only launches
    /// What each argument is bound to now, so that most launches bind nothing.
    std::vector<std::weak_ptr<Buffer>> buffers;
    std::vector<std::optional<std::uint64_t>> numbers;
  };

  Plan plan_;
  std::string name_;
  std::optional<Where> origin_;
  std::shared_ptr<PlanTimes> times_;
  std::atomic<bool> is_prepared_ = false;
  bool spills_much_ = false;
  std::shared_ptr<Module> module_;
  std::vector<Launcher> launchers_;  // one for each step
};

}  // namespace heddle::detail
