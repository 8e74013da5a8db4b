// Goes through a run on the host before it is queued, to see what its probes would overwrite.
#pragma once

#include "elements/recorder.hpp"
#include "runtime/memory/unread_samples.hpp"

namespace heddle::detail {

class ProgramPlans;
class ProgramState;

class ProbeTrial {
 public:
  /// The first is the one to be run, and the rest are all that it calls.
  explicit ProbeTrial(std::span<ProgramState* const> programs);

  /// Whether the Programs still use the same grids.
  bool is_current() const;
  /// How many of the steps would overwrite no unread sample.
  std::int64_t room_for(std::int64_t steps);
  /// Calls `work`, which runs up to that many steps and gives their number, unless they would
  /// overwrite an unread sample. `outcome` says in the error what has become of the run.
  void run(std::int64_t steps, const char* outcome, Where where, Callback<std::int64_t()> work);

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
  struct Event {
    std::variant<Store, Read, Run> what;
    std::int64_t period;
  };
  /// A probe that would overwrite an unread sample.
  struct Clash {
    ProgramState* program;
    std::int64_t step;
    const StepUses::Probe* probe;
  };
  /// What one step of a Program does to the series.
  struct Step {
    ProgramState* program;
    std::vector<Event> events;
    std::int64_t count = 0, first_count = 0;
  };

  std::size_t place_of(const Grid& grid);
  /// Of the Program itself, or of a body in it. One that may not run reads nothing for sure.
  void add_events(Step& step, ProgramState& part, std::int64_t period, bool is_sure);
  void take_state();
  void rewind();
  std::optional<Clash> try_steps(Step& step, std::int64_t steps);
  void leave(const std::vector<UnreadSamples>& unread) const;

  std::weak_ptr<ProgramPlans> plans_;
  std::vector<Step> steps_;
  std::vector<const Grid*> grids_;              // that hold a series
  std::vector<UnreadSamples> unread_, before_;  // for each
};

}  // namespace heddle::detail
