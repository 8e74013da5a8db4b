// Turns a scheduled stage into an explicit kernel.
#pragma once

#include "generator/lower/operands.hpp"
#include "generator/schedule/work_items.hpp"

namespace heddle::detail {

/// The target of each reduction is one value, or a row with a place for each work-group.
Kernel lower_stage(const Stage& stage, const ScheduledSweep& scheduled, const Slots& slots,
                   const Context& context);

}  // namespace heddle::detail
