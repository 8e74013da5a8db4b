#pragma once

#include "runtime/program/program_plans.hpp"

namespace heddle::detail {

/// A call, as its caller runs it.
struct CallSite {
  int statement = 0;
  Where where = {};
  std::shared_ptr<const Control> control = {};
  bool is_gated = false;                // its kernels take the control's gate
  std::int64_t* last_rounds = nullptr;  // of a loop
};

/// All that a run needs, so that it can go on while another thread plans again. Its functions need
/// the device's lock.
struct PreparedRun {
  std::int64_t* count = nullptr;  // of the Program's steps
  std::shared_ptr<ProgramPlans> plans;
  Route route;
  CallSite site = {};
  std::vector<PreparedRun> callees = {};
  std::vector<std::int64_t*> inlined_counts = {};
  std::map<int, RoutineCall> routines = {};  // by statement

  void reserve_spares() const;
  void run(bool& is_displaced, HaloWait* halos = nullptr) const;
  /// As the Program that a statement calls, which leaves its fields in order.
  void run_in_order() const;
  /// Moves its own count and those of the Programs that are inlined in it.
  void count_steps(std::int64_t steps) const;
};

}  // namespace heddle::detail
