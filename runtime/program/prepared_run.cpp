#include "runtime/program/prepared_run.hpp"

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

void PreparedRun::run(bool& is_displaced, HaloWait* halos) const {
  RunClock clock{*count};
  for (std::size_t k = 0; k < inlined_counts.size(); ++k)
    clock.leads.push_back(*inlined_counts[k] - plans->inlined()[k].rate * clock.step);
  const auto call = [&](int called) {
    const PreparedRun& callee =
        *std::ranges::lower_bound(callees, called, {}, &PreparedRun::statement);
    bool leaves_displaced = false;
    callee.run(leaves_displaced);
    callee.plans->restore_order(leaves_displaced);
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
