#include "runtime/program/prepared_run.hpp"

#include "runtime/program/control_flow.hpp"
#include "runtime/program/routine.hpp"
#include "runtime/program/spares.hpp"

namespace heddle::detail {

/// Borrows second buffers as the run will, and gives them back for it to find, so that no
/// allocation fails in the middle of a step.
void PreparedRun::reserve_spares() const {
  for (const Executable* executable : route.executables()) {
    Spares spares(*plans->device());
    spares.borrow(executable->plan());
    for (const PreparedRun& callee : callees) {
      if (callee.plans->device()) callee.reserve_spares();
    }
  }
}

void PreparedRun::count_steps(std::int64_t steps) const {
  *count += steps;
  for (std::size_t k = 0; k < inlined_counts.size(); ++k)
    *inlined_counts[k] += plans->inlined()[k].rate * steps;
}

void PreparedRun::run_in_order() const {
  bool is_displaced = false;
  run(is_displaced);
  plans->restore_order(is_displaced);
}

void PreparedRun::run(bool& is_displaced, HaloWait* halos) const {
  RunClock clock{*count};
  for (std::size_t k = 0; k < inlined_counts.size(); ++k)
    clock.leads.push_back(*inlined_counts[k] - plans->inlined()[k].rate * clock.step);
  const auto call = [&](int called) {
    const auto callee = std::ranges::lower_bound(
        callees, called, {}, [](const PreparedRun& each) { return each.site.statement; });
    if (callee == callees.end() || callee->site.statement != called)
      return run_routine(routines.at(called), *plans->device());
    callee->site.control ? run_body(*callee, clock.step) : callee->run_in_order();
  };
  try {
    plans->run(route, clock, is_displaced, call, halos);
  } catch (...) {
    count_steps(clock.step - *count);
    throw;
  }
  count_steps(clock.step - *count);
}

}  // namespace heddle::detail
