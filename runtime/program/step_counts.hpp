// What follows from a Program's count of steps: the slots of its probes, and its part in a restart.
#pragma once

#include <mutex>

#include "elements/recorder.hpp"

namespace heddle::detail {

class ProbeTrial;
class ProgramState;

inline constexpr std::int64_t max_step_count = std::int64_t{1} << 52;

/// The user's runs and counts pass through here, but not those of a caller or of a rank's share.
class StepWatch {
 public:
  /// Once the Program has its statements.
  void start(ProgramState& program, StepUses uses);

  /// Calls `work`, which runs that many steps. It throws instead if a count does not belong to the
  /// fields that a checkpoint has filled, or if a probe would overwrite an unread sample.
  void run(std::int64_t steps, Where where, Callback<void()> work);
  /// The same for a run that may end early. `work` runs up to so many steps, and gives their number
  /// and whether that is the end. Returns the steps of all its calls.
  std::int64_t run_at_most(std::int64_t most, Where where,
                           Callback<std::pair<std::int64_t, bool>(std::int64_t)> work);
  /// A change restarts the Program's probes.
  void set_count(std::int64_t steps);

  /// Its own, and then that of each Program that it calls, directly or not, by first call.
  std::vector<std::int64_t> counts() const;
  /// From the checkpoint that was loaded last.
  void restore_counts(std::span<const std::int64_t> counts);

  /// In the order of `counts`.
  const std::vector<ProgramState*>& programs() const { return programs_; }
  const StepUses& uses() const { return uses_; }
  /// Of its own probes, with those in its controls.
  const std::vector<ViewRef>& series() const { return series_; }
  bool has_probes() const { return has_probes_; }

 private:
  void check_counts(Where where) const;
  void run_checked(std::int64_t steps, const char* outcome, Where where,
                   Callback<std::int64_t()> work);
  /// Under the mutex.
  ProbeTrial& trial();

  std::vector<ProgramState*> programs_;
  StepUses uses_;
  std::vector<ViewRef> series_;
  bool has_counters_ = false, has_probes_ = false;  // among those Programs

  /// Whether the user has set the count since the last step.
  std::atomic<bool> is_set_ = false;
  /// The time, by `restore_clock`, up to which the count is known to belong to the fields.
  std::atomic<std::uint64_t> valid_at_ = 0;

  std::mutex mutex_;
  std::shared_ptr<ProbeTrial> trial_;
};

/// Counts the checkpoints that this process has loaded.
std::uint64_t restore_clock();
/// Notes that a checkpoint of that step has filled the views.
void note_restored(std::span<const ViewRef> views, std::int64_t step);

}  // namespace heddle::detail
