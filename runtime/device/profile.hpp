// With HEDDLE_PROFILE or HEDDLE_TRACE set, times every kernel and transfer, and tells at exit.
#pragma once

#include <deque>

#include "generator/plan.hpp"
#include "runtime/backends/backend.hpp"

namespace heddle::detail {

bool is_profiling();

/// A plan's kernels, and the time that each has taken.
struct PlanTimes {
  struct Kernel {
    LaunchStep launch;
    std::int64_t launches = 0;
    double seconds = 0;
  };

  PlanTimes(const Plan& plan, std::string plan_name, const DeviceInfo& info, const Target& on);

  std::string name;
  std::string device;
  Target target;
  double bandwidth = 0;  // bytes a second; 0 if it has not been measured
  std::vector<std::string> notes;
  std::vector<Kernel> kernels;
};

/// Has the times printed at exit.
void keep_for_exit(std::shared_ptr<PlanTimes> times);

/// One device's commands whose times are not known yet. It needs the device's lock.
class Stopwatch {
 public:
  /// Without a device's own clock, this waits for the kernel.
  void launch(Backend& backend, Function& function, const LaunchSize& size,
              const std::shared_ptr<PlanTimes>& times, std::size_t kernel);
  void note_transfer(MarkerRef end, Queue direction, std::string name);
  /// Takes the times of what has ended.
  void collect();

 private:
  struct Command {
    MarkerRef end;
    Queue queue = Queue::compute;
    std::string name;
    std::shared_ptr<PlanTimes> times = {};
    std::size_t kernel = 0;
  };

  void note(Command command);
  void record(const Command& command, std::int64_t start, std::int64_t end);

  std::deque<Command> running_;
  std::optional<std::int64_t> first_start_;
  int number_ = 0;  // of the device in the trace
};

}  // namespace heddle::detail
