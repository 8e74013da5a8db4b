#include "run.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "job.hpp"

namespace example {

Run::Run(App& app, heddle::Program& program, Health healthy, int last_step, int first_step)
    : device_(app.device()),
      program_(program),
      healthy_(std::move(healthy)),
      first_step_(first_step),
      step_(first_step),
      last_step_(last_step),
      on_terminal_(isatty(STDERR_FILENO) != 0) {
  app.show_kernels(program);
}

void Run::advance(int steps) {
  for (const int end = step_ + std::min(steps, last_step_ - step_); step_ < end;) {
    advance_by([&](int most) {
      const int count = std::min(most, end - step_);
      program_.run(count);
      return count;
    });
  }
}

void Run::advance_by(const std::function<std::int64_t(int)>& take) {
  constexpr int longest_batch = 200;
  constexpr Seconds batch_time{0.1};
  const auto start = Clock::now();
  const auto count = static_cast<int>(take(std::min(batch_, last_step_ - step_)));
  device_.wait();
  const Seconds elapsed = Clock::now() - start;
  if (step_ > first_step_) computing_ += elapsed;
  // Ranks must take the same steps, whatever their clocks say.
  if (elapsed < batch_time || Job::ranks() > 1) batch_ = std::min(2 * batch_, longest_batch);
  step_ += count;
  if (!heddle::all(healthy_()).get()) {
    if (on_terminal_) fmt::print(stderr, "\r\033[K");
    throw std::runtime_error(
        fmt::format("the run blew up by step {}; at step {} it was sound", step_, step_ - count));
  }
  show_progress();
}

void Run::show_progress() {
  if (!Job::is_first_rank() || Clock::now() - shown_ < Seconds(on_terminal_ ? 0.1 : 5)) return;
  shown_ = Clock::now();
  const double share = 1.0 * (step_ - first_step_) / (last_step_ - first_step_);
  if (on_terminal_) {
    constexpr int width = 40;
    const std::string bar(static_cast<std::size_t>(share * width), '#');
    fmt::print(stderr, "\r[{:.<{}}] step {} of {}\033[K", bar, width, step_, last_step_);
  } else {
    fmt::print(stderr, "Step {} of {} ({:.0f}%)\n", step_, last_step_, 100 * share);
  }
}

void Run::finish(std::int64_t cells, const char* unit) {
  advance(last_step_ - step_);
  report(cells, unit);
}

void Run::report(std::int64_t cells, const char* unit) const {
  if (on_terminal_) fmt::print(stderr, "\r\033[K");
  fmt::print("Steps: {}\n", step_);
  const int timed = step_ - first_step_ - 1;
  if (timed < 1) return;
  fmt::print("Speed: {:.1f} million {} updates a second, for {:.2f} s\n",
             1e-6 * static_cast<double>(cells) * timed / computing_.count(), unit,
             computing_.count());
}

}  // namespace example
