#pragma once

#include "runtime/backends/fourier.hpp"
#include "runtime/device/device_state.hpp"

namespace heddle::detail::transforms {

/// Runs the plan with scratch that the device lends. Under the device's lock.
void run_plan(FourierPlan& plan, DeviceState& device, const FourierPlaces& from,
              const FourierPlaces& to);

/// Whether the plan gives, in every cell, a transform that is known in closed form, and keeps its
/// input where it should. It waits. Under the device's lock.
bool passes_trial(FourierPlan& plan, const FourierRequest& request, DeviceState& device);

}  // namespace heddle::detail::transforms
