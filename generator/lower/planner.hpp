// Gives each version a buffer, and lowers a schedule to the kernels, copies and swaps of a plan.
#pragma once

#include "generator/context.hpp"
#include "generator/ir/kernel.hpp"
#include "generator/schedule/stage.hpp"
#include "generator/schedule/tiles.hpp"

namespace heddle::detail {

/// Takes each kernel as it is lowered, and gives the step that launches it.
using KernelSink = Callback<LaunchStep(Kernel, Where)>;

/// It leaves the plan's source empty.
Plan lower_schedule(StepSchedule schedule, const Context& context, KernelSink sink);

}  // namespace heddle::detail
