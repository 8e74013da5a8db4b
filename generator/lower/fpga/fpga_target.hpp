#pragma once

#include "generator/schedule/work_items.hpp"

namespace heddle::detail {

/// The same for every board and emulator of a vendor, so that kernels exported on one machine
/// match those that another asks for.
Target fpga_target(FpgaVendor vendor, bool is_single_item);

/// One work-item takes all the cells.
ScheduledSweep schedule_pipeline(const Stage& stage, const Options& options);

}  // namespace heddle::detail
