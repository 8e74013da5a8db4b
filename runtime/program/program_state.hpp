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

/// How a caller needs a Program to be planned.
struct ProgramForm {
  bool checked = false;
  bool check_nan = false;
  int gates = 0;          // as in a `PlanRequest`
  bool is_quiet = false;  // for the steps in which no `every` is due

  auto operator<=>(const ProgramForm&) const = default;
};

class ProgramState : public TiedProgram, public std::enable_shared_from_this<ProgramState> {
 public:
  ProgramState(Callback<void()> body, const Options& options, std::string name = "program");
  /// One that the library derives from another's statements, which have been checked. Nothing sees
  /// the `unseen` grids after a step.
  ProgramState(Callback<void()> body, const Options& options, std::string name,
               std::span<const Grid* const> unseen);
  /// A control's body, which is planned with the Program that it belongs to.
  ProgramState(Callback<void()> body, const Control& control);
  /// One rank's share of a Program on a distributed device. The last two are as in a `PlanRequest`.
  ProgramState(StepGraphRef share, const Options& options, std::string name, const Coordinates& rim,
               const WantedCells& wanted);
  /// `original` in another form. The two count their steps together.
  ProgramState(std::shared_ptr<ProgramState> original, const ProgramForm& form);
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
  void add_source(JoinedSource& text, std::optional<std::int64_t> steps,
                  std::optional<Dialect> dialect);
  const Options& options() const { return options_; }
  std::string name();
  void set_name(std::string_view name);
  std::int64_t steps_run();
  void set_steps_run(std::int64_t steps);

  /// How many second buffers of each size a run needs at once. It builds no kernel.
  std::map<std::int64_t, std::int64_t> second_buffers(std::int64_t steps);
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
  void record(Callback<void()> body, const Control* control);
  void add_callee(int statement, const Call& call);
  /// Whether the body can be queued before its condition is known.
  bool can_gate(const Call& call) const;
  ProgramForm form() const { return {options_.checked, options_.check_nan, gates_, is_quiet_}; }
  /// This Program itself, if it has those checks and gates.
  std::shared_ptr<ProgramState> for_caller(const Options& caller, int gates);
  /// Null if it has no `every`.
  ProgramState* quiet_form();
  /// Visits the first stretches of a run in turn, each with the form that runs it.
  void for_each_stretch(std::int64_t steps, std::int64_t most,
                        Callback<void(ProgramState&, std::int64_t)> visit);
  void run_stretch(std::int64_t steps, Where where);
  const Call& call_at(int statement) const { return std::get<Call>(statements[statement].action); }
  std::int64_t& step_count() { return original_ ? original_->steps_run_ : steps_run_; }
  /// Under the mutex. Throws if a reset or a move has taken a field away.
  void begin_run(Where where);
  /// Of one step, as sweeps.
  Plan plan_in(Dialect dialect);
  void add_own_source(JoinedSource& text, std::optional<std::int64_t> steps,
                      std::optional<Dialect> dialect);

  std::string own_report();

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
  std::vector<std::shared_ptr<ProgramState>> callees_;  // for each call, in the form for this
  std::shared_ptr<ProgramState> original_;              // if this is a form of another
  std::vector<int> routines_;                           // statements, like `calls_`
  std::vector<std::int64_t> periods_;                   // of its own `every`s
  int gates_ = 0;
  bool is_quiet_ = false;
  bool is_body_ = false;
  bool is_derived_ = false;
  // These two count in what it calls.
  bool needs_host_ = false;  // in mid-step, or for work that no gate stops
  bool runs_programs_ = false;
  int call_depth_ = 0;
  StepGraphRef share_;  // instead of statements
  Coordinates rim_{};
  WantedCells wanted_;
  std::shared_ptr<DeviceState> distributed_on_;  // null for a share

  std::mutex mutex_;
  std::string name_;
  std::shared_ptr<ProgramPlans> plans_;
  std::uint64_t revision_ = 0;
  std::string departure_;  // see `departure_from`
  std::map<ProgramForm, std::weak_ptr<ProgramState>> forms_;
  std::shared_ptr<ProgramState> quiet_;
  std::mutex stretch_mutex_;  // so that the count stays as a stretch has found it

  // Under the device's lock.
  std::int64_t steps_run_ = 0;
  std::int64_t last_rounds_ = 0;  // as the body of a loop
  GatheredSteps gathered_;
  std::shared_ptr<ProgramPlans> displaced_by_;
  std::vector<Statement> distributed_statements_;  // which call `callees_`
  std::unique_ptr<DistributedProgram> distributed_;
};

}  // namespace heddle::detail
