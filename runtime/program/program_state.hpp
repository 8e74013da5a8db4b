// What the handles to one Program share.
#pragma once

#include <heddle/runtime/program.hpp>

#include "runtime/memory/ties.hpp"
#include "runtime/program/gathered_steps.hpp"
#include "runtime/program/program_plans.hpp"
#include "runtime/program/step_counts.hpp"

namespace heddle::detail {

class JoinedSource;
class DistributedProgram;

class ProgramState : public TiedProgram, public std::enable_shared_from_this<ProgramState> {
 public:
  ProgramState(Callback<void()> body, const Options& options);
  /// One rank's share of a Program on a distributed device. `rim` is as in a `PlanRequest`.
  ProgramState(StepGraphRef share, const Options& options, std::string name,
               const Coordinates& rim);
  /// `original` as a Program with these checks runs it. The two count their steps together.
  ProgramState(std::shared_ptr<ProgramState> original, bool checks_nan);
  ~ProgramState();
  ProgramState(const ProgramState&) = delete;
  ProgramState& operator=(const ProgramState&) = delete;

  /// Makes it follow its fields from now on.
  void tie();

  /// As they are for the present names and boundary rules.
  std::shared_ptr<ProgramPlans> plans();
  /// A new graph of its step, for the inventory of its statements.
  StepGraphRef graph_for(Inventory inventory, const Options& options, const Target& target);
  /// With that of all it calls: of a run, or without `steps` of one step as sweeps.
  std::string source(std::optional<std::int64_t> steps, std::optional<Dialect> dialect);
  std::string name();
  void set_name(std::string_view name);
  std::int64_t steps_run();
  void set_steps_run(std::int64_t steps);

  void build(std::int64_t steps) { prepare(steps, {}); }
  void run(std::int64_t steps, Where where = {});
  /// For a share. `send_halos` is told whether the fields that stream in place are displaced.
  void run(std::int64_t steps, Callback<HaloWait(bool)> send_halos, Where where = {});
  void tune(double seconds);
  std::string report();

  StepWatch watch;

 private:
  /// Notes the calls and the device, and plans.
  void set_up();
  /// This Program itself, if it has those checks.
  std::shared_ptr<ProgramState> with_checks_of(const Options& caller);
  std::int64_t& step_count() { return original_ ? original_->steps_run_ : steps_run_; }
  /// Under the mutex. Throws if a reset or a move has taken a field away.
  void begin_run(Where where);
  /// Of one step, as sweeps.
  Plan plan_in(Dialect dialect);
  void add_source(JoinedSource& text, std::optional<std::int64_t> steps,
                  std::optional<Dialect> dialect);

  PreparedRun prepare(std::int64_t steps, Where where);
  /// Whether the steps have joined those of the runs just before.
  bool gather(std::int64_t steps, Where where);
  /// The statements whose Programs it runs as they are.
  std::vector<int> remaining_calls(const ProgramPlans& plans) const;
  /// Takes a copy, since the tuning may be that of the plans which this replaces.
  void plan(std::optional<Tuning> tuning);
  void plan_again_if_changed();
  ProgramState& callee_of(int statement);
  /// Under the device's lock.
  DistributedProgram& distributed_program();

  void leave_displaced(const std::shared_ptr<ProgramPlans>& plans);
  /// Takes back what `leave_displaced` set, and returns whether the fields are displaced.
  bool take_displacement();
  void restore_order();

  Options options_;
  std::vector<const Grid*> private_grids_;
  std::vector<int> calls_;
  std::vector<std::shared_ptr<ProgramState>> callees_;  // for each call, with this one's checks
  std::shared_ptr<ProgramState> original_;              // if this is the checked form of another
  int call_depth_ = 0;
  StepGraphRef share_;  // instead of statements
  Coordinates rim_{};
  std::shared_ptr<DeviceState> distributed_on_;  // null for a share

  std::mutex mutex_;
  std::string name_ = "program";
  std::shared_ptr<ProgramPlans> plans_;
  std::uint64_t revision_ = 0;
  std::string departure_;                                     // see `departure_from`
  std::array<std::weak_ptr<ProgramState>, 2> checked_forms_;  // without and with `check_nan`

  // Under the device's lock.
  std::int64_t steps_run_ = 0;
  GatheredSteps gathered_;
  std::shared_ptr<ProgramPlans> displaced_by_;
  std::vector<Statement> distributed_statements_;  // which call `callees_`
  std::unique_ptr<DistributedProgram> distributed_;
};

}  // namespace heddle::detail
