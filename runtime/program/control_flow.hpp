// Runs the bodies of `when`, `every` and `repeat_until`.
#pragma once

#include "runtime/program/prepared_run.hpp"

namespace heddle::detail {

/// Waits for the work so far.
bool has_stopped(const Control& control);

// These two need the device's lock.

/// The host waits for each condition. `step` is the Program's, and `body` is told its own.
void run_body_by_host(const Control& control, DeviceState& device, std::int64_t step, Where where,
                      Callback<void(std::int64_t)> body);

/// Where it can, it queues the body behind a gate before the condition is known.
void run_body(const PreparedRun& body, std::int64_t step);

}  // namespace heddle::detail
