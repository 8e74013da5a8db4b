#pragma once

#include <chrono>
#include <functional>
#include <heddle/heddle.hpp>

#include "app.hpp"

namespace example {

// Steps a program with progress on stderr, and stops a run that blows up.
class Run {
 public:
  using Health = std::function<heddle::Expr<bool>()>;

  // `healthy` holds in every cell of a sound run. It is looked at every 200 steps or sooner.
  Run(App& app, heddle::Program& program, Health healthy, int last_step, int first_step = 0);

  int step() const { return step_; }
  bool finished() const { return step_ >= last_step_; }
  // Takes that many steps, or those that are left.
  void advance(int steps);
  // Takes one short batch through `take`, which is told the most steps and returns those it took.
  void advance_by(const std::function<std::int64_t(int)>& take);
  // Takes the steps that are left, and reports.
  void finish(std::int64_t cells, const char* unit = "cell");
  // Ends the progress, and prints the speed. The first step builds the kernels and is not timed.
  void report(std::int64_t cells, const char* unit = "cell") const;

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  void show_progress();

  heddle::Device device_;
  heddle::Program program_;
  Health healthy_;
  int first_step_, step_, last_step_, batch_ = 1;
  Seconds computing_{0};
  Clock::time_point shown_ = Clock::now();
  bool on_terminal_;
};

}  // namespace example
