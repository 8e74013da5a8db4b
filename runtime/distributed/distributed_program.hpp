// A Program on a distributed device. Every rank calls each function together.
#pragma once

#include "generator/graph/item_reach.hpp"
#include "runtime/distributed/statement_digests.hpp"
#include "runtime/distributed/task.hpp"
#include "runtime/program/program_plans.hpp"

namespace heddle::detail {

class DistributedProgram {
 public:
  /// `whole` is the Program as one device would run it. The statements must outlive this.
  DistributedProgram(std::span<const Statement> statements, std::shared_ptr<ProgramPlans> whole,
                     std::string name);

  const std::shared_ptr<ProgramPlans>& whole() const { return whole_; }
  void run(std::int64_t steps, std::int64_t& step_index, Where where);
  void tune(double seconds);
  std::string report();

 private:
  struct Part {
    std::unique_ptr<Task> task;
    const Statement* statement = nullptr;  // instead: a call, or joint work
  };

  void note_run(std::int64_t steps, std::int64_t step_index, Where where);
  /// So that every rank throws a failed check of a `for_each` at its next wait.
  void meet_if_items_may_fail(Interval steps);
  void plan_deep_steps();
  /// Those of a run of this length, built.
  std::vector<Task*> prepare(std::int64_t steps);
  /// Those of a long run, with their fields in order.
  std::vector<Task*> prepare_trials();
  Options options_for(const Task& task) const;
  void run(const Statement& statement, std::int64_t step_index);
  void run(Task& task, std::int64_t step_index, std::int64_t steps);

  std::span<const Statement> statements_;
  std::shared_ptr<ProgramPlans> whole_;
  DeviceState& device_;
  std::string name_;
  StatementDigests statement_digests_;
  std::uint64_t digest_ = statement_digests_.digest();
  std::vector<ItemReach> item_reaches_;
  std::vector<Part> parts_;  // of one step
  /// Steps between exchanges in a long run; 0 until one is asked for.
  int deep_steps_ = 0;
  std::unique_ptr<Task> deep_;
};

}  // namespace heddle::detail
