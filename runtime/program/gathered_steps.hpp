// Lets short runs of one Program share the passes of a long one. Their steps are held back while
// they follow each other, and launched as soon as anything else uses the device.
#pragma once

#include "runtime/device/device_state.hpp"
#include "runtime/program/prepared_run.hpp"

namespace heddle::detail {

/// All of it needs the device's lock, taken with `lock_behind_held_work`.
class GatheredSteps final : public HeldWork {
 public:
  /// Built beforehand, so that nothing is left to fail when the steps are launched.
  struct Routes {
    PreparedRun pass;
    PreparedRun one_step;
    PreparedRun rest;  // for as many steps as were left over last time
  };

  void start_anew() { in_a_row_ = 0; }
  /// Notes a run that has been launched as it was.
  void follow(DeviceState& device, const PreparedRun& run);
  /// The steps of the short runs so far, if nothing else has come since the last.
  std::int64_t steps_in_a_row(const DeviceState& device) const {
    return device.is_holding(*this) ? in_a_row_ : 0;
  }
  std::int64_t last_rest() const { return last_rest_; }

  bool has_routes_for(const ProgramPlans& plans) const {
    return routes_ && routes_->pass.plans.get() == &plans;
  }
  void take_routes(Routes routes) { routes_ = std::move(routes); }
  /// It must have routes, and the device must hold no other work. False if the run is long enough
  /// by itself.
  bool try_add(DeviceState& device, std::int64_t steps);

 private:
  void launch_all(DeviceState& device) noexcept override;
  void launch(const PreparedRun& run, std::int64_t times);

  std::optional<Routes> routes_;
  std::int64_t held_ = 0, in_a_row_ = 0, last_rest_ = 1;
};

}  // namespace heddle::detail
