#pragma once

#include "runtime/program/program_plans.hpp"

namespace heddle::detail {

/// All that a run needs, so that it can go on while another thread plans again. Its functions need
/// the device's lock.
struct PreparedRun {
  std::int64_t* count = nullptr;  // of the Program's steps
  std::shared_ptr<ProgramPlans> plans;
  Route route;
  int statement = 0;  // that calls it
  std::vector<PreparedRun> callees = {};
  std::vector<std::int64_t*> inlined_counts = {};

  void reserve_spares() const;
  void run(bool& is_displaced, HaloWait* halos = nullptr) const;
  /// Moves its own count and those of the Programs that are inlined in it.
  void count_steps(std::int64_t steps) const;
};

}  // namespace heddle::detail
