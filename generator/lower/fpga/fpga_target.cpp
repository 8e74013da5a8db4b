#include "generator/lower/fpga/fpga_target.hpp"

#include <algorithm>
#include <bit>

namespace heddle::detail {

Target fpga_target(FpgaVendor vendor, bool is_single_item) {
  Target target;
  target.architecture = Architecture::fpga;
  target.fpga = {vendor, is_single_item};
  target.compute_units = 1;
  target.has_64_bit_atomics = false;
  return target;
}

ScheduledSweep schedule_pipeline(const Stage& stage, const Options& options) {
  // Each lane is another copy of the arithmetic.
  constexpr std::uint64_t usual_width = 4;
  Schedule schedule;
  schedule.is_pipelined = true;
  schedule.prefers_unaligned = true;
  schedule.width = options.vector_width;
  if (schedule.width == 0) {
    schedule.width =
        static_cast<int>(std::bit_floor(std::min<std::uint64_t>(stage.shape[0], usual_width)));
  }
  Sweep sweep = sweep_of(stage, schedule.width);
  schedule.span = sweep.extents;
  schedule.span[0] = ceil_div(sweep.extents[0], schedule.width);
  return {std::move(sweep), schedule};
}

}  // namespace heddle::detail
