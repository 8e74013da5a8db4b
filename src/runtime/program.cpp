#include <algorithm>
#include <heddle/runtime/program.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "generator/planner.hpp"
#include "runtime/executable.hpp"
#include "runtime/export/outline.hpp"
#include "runtime/grid_use.hpp"

namespace heddle {
namespace detail {

class ProgramState : public Recording {
 public:
  ProgramState(Callback<void()> body, const Options& options)
      : Recording{record_program(body)}, options_(options) {
    plan();
  }

  std::string source() {
    const std::scoped_lock lock(mutex_);
    plan_again_if_changed();
    return executable_->source();
  }

  std::pair<Plan, std::shared_ptr<const Inventory>> plan_in(Dialect dialect,
                                                            std::string_view name) {
    const std::scoped_lock lock(mutex_);
    plan_again_if_changed();
    const Target target = target_in(dialect, device_ ? device_->target() : Target{});
    return {make_plan({statements, inventory_.get(), false, name, options_}, target), inventory_};
  }

  std::string name() {
    const std::scoped_lock lock(mutex_);
    return name_;
  }

  void set_name(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    name_ = name;
    plan();
  }

  void run(std::int64_t steps) {
    const Prepared prepared = prepare();
    if (!prepared.device || steps == 0) return;
    const auto guard = prepared.device->lock();
    use_grids(*prepared.device, prepared.inventory->grids, [&] { prepared.run(steps); });
  }

 private:
  /// All that a run needs, so that it can go on while another thread plans again.
  struct Prepared {
    ProgramState* program = nullptr;
    std::shared_ptr<DeviceState> device;
    std::shared_ptr<const Inventory> inventory;
    std::shared_ptr<Executable> executable;
    std::vector<std::pair<int, Prepared>> callees;  // by statement

    void run(std::int64_t steps) const {
      if (!device) return;
      executable->run(*device, *inventory, steps, program->steps_run_, [&](int statement) {
        const auto callee =
            std::ranges::lower_bound(callees, statement, {}, &std::pair<int, Prepared>::first);
        callee->second.run(std::get<Call>(program->statements[statement].action).steps);
      });
    }
  };

  /// Builds this Program and all that it calls, so that no build fails in the middle of a step.
  Prepared prepare() {
    const std::scoped_lock lock(mutex_);
    plan_again_if_changed();
    Prepared prepared{this, device_, inventory_, executable_, {}};
    if (device_) executable_->prepare(*device_);
    for (const int statement : calls_) {
      auto& callee =
          static_cast<ProgramState&>(*std::get<Call>(statements[statement].action).program);
      prepared.callees.emplace_back(statement, callee.prepare());
    }
    return prepared;
  }

  static std::uint64_t revision_of(const Inventory& inventory) {
    std::uint64_t sum = 0;
    for (const auto& entry : inventory.grids) sum += entry.grid->revision;
    return sum;
  }

  void plan() {
    auto inventory = std::make_shared<const Inventory>(inventory_of_program(statements));
    const auto device =
        statements.empty() ? nullptr : device_of(*inventory, statements.back().where);
    const PlanRequest request{statements, inventory.get(), false, name_, options_};
    executable_ = std::make_shared<Executable>(
        make_plan(request, device ? device->target() : Target{}), name_);
    device_ = device;
    revision_ = revision_of(*inventory);
    inventory_ = std::move(inventory);
    calls_.clear();
    for (int statement = 0; statement < std::ssize(statements); ++statement) {
      if (std::holds_alternative<Call>(statements[statement].action)) calls_.push_back(statement);
    }
  }

  void plan_again_if_changed() {
    if (revision_of(*inventory_) != revision_) plan();
  }

  Options options_;
  std::mutex mutex_;
  std::string name_ = "program";
  std::shared_ptr<DeviceState> device_;  // null if the body is empty
  std::shared_ptr<const Inventory> inventory_;
  std::uint64_t revision_ = 0;
  std::shared_ptr<Executable> executable_;
  std::vector<int> calls_;
  std::int64_t steps_run_ = 0;  // under the device's lock
};

Recording& recording_of(const Program& program) { return *Inside::handle(program); }

std::pair<Plan, std::shared_ptr<const Inventory>> plan_of(Recording& program, Dialect dialect,
                                                          std::string_view name) {
  return static_cast<ProgramState&>(program).plan_in(dialect, name);
}

}  // namespace detail

Program::Program(detail::Callback<void()> body, const Options& options)
    : handle_(std::make_shared<detail::ProgramState>(body, options)) {}

void Program::run(std::int64_t steps, detail::Where where) const {
  if (steps < 0) detail::fail(where, "run() takes 0 or more steps, not {}", steps);
  if (detail::current_scope() != 0) detail::fail(where, "a Program cannot run inside a for_each");
  if (detail::is_recording_program()) {
    return detail::append_statement({detail::Call{handle_, steps}, where});
  }
  handle_->run(steps);
}

std::string Program::source() const { return handle_->source(); }

std::string Program::source(Dialect dialect) const {
  return handle_->plan_in(dialect, name()).first.source;
}

std::string Program::name() const { return handle_->name(); }

void Program::set_name(std::string_view name) { handle_->set_name(name); }

Index step_index(detail::Where where) { return {detail::Inside{}, detail::step_index_node(where)}; }

}  // namespace heddle
