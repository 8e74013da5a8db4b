// What Program::report() and HEDDLE_PROFILE tell.
#pragma once

#include "runtime/device/device_state.hpp"

namespace heddle::detail {

std::string report_of(const PlanTimes& times);

/// In bytes a second, from a triad over more than the caches hold. Only the first call measures.
double measured_bandwidth(DeviceState& device);
/// True on a thread that is inside that function.
bool is_measuring_bandwidth();

}  // namespace heddle::detail
