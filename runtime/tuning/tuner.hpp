// Finds a Program's fastest schedule by trial runs, and remembers it on disk.
#pragma once

#include "runtime/program/program_plans.hpp"

namespace heddle::detail {

struct TuningRequest {
  /// It starts no trial after this.
  double seconds = 0;
  std::int64_t step_index = 0;
  /// Whether more than one step may be run from the user's values: a kernel's loops may depend on
  /// them.
  bool may_repeat = true;
};

/// `untuned` has no tuning, runs no other Program, and its grids are settled.
Tuning tune(ProgramPlans& untuned, const TuningRequest& request);

void store_tuning(const ProgramPlans& untuned, const Tuning& tuning);
/// Nothing if there is none, or if it is damaged.
std::optional<Tuning> stored_tuning(const ProgramPlans& untuned);

}  // namespace heddle::detail
