// Goes through a run on the host before it is queued, to see what its probes would overwrite.
#pragma once

#include "elements/recorder.hpp"
#include "runtime/memory/unread_samples.hpp"

namespace heddle::detail {

class ProgramPlans;
class ProgramState;

/// Whether the statement at that place in the Program reads, writes or swaps the grid.
bool is_used_by(const Grid& grid, ProgramState& program, std::size_t statement);

class ProbeTrial {
 public:
  /// The first is the one to be run, and the rest are all that it calls.
  explicit ProbeTrial(std::span<ProgramState* const> programs);

  /// Whether the Programs still use the same grids.
  bool is_current() const;
  /// Calls `work`, which runs that many steps, unless they would overwrite an unread sample.
  void run(std::int64_t steps, Where where, Callback<void()> work);

 private:
  struct Store {
    std::size_t grid;
    const StepUses::Probe* probe;
  };
  struct Read {
    std::size_t grid;
  };
  struct Run {
    std::size_t program;
    std::int64_t steps;
  };
  /// What one step of a Program does to the series.
  struct Step {
    ProgramState* program;
    std::vector<std::variant<Store, Read, Run>> events;
    std::int64_t count = 0;
  };

  void add_events(Step& step);
  void try_steps(Step& step, std::int64_t steps, Where where);
  void leave(const std::vector<UnreadSamples>& unread) const;

  std::weak_ptr<ProgramPlans> plans_;
  std::vector<Step> steps_;
  std::vector<const Grid*> grids_;              // that hold a series
  std::vector<UnreadSamples> unread_, before_;  // for each
};

}  // namespace heddle::detail
