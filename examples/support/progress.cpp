#include "progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace example {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

class ProgressBar {
 public:
  explicit ProgressBar(std::int64_t total) : total_(total) {}

  void show(std::int64_t done, Seconds elapsed) {
    const double share = static_cast<double>(done) / static_cast<double>(total_);
    const double seconds_left = elapsed.count() * (1 - share) / share;
    const bool finished = done == total_;
    if (on_terminal_) {
      const auto filled = static_cast<int>(share * width);
      fmt::print(stderr, "\r[{:#<{}}{:.<{}}] {:3.0f}%  {:.0f} s left\033[K{}", "", filled, "",
                 width - filled, 100 * share, seconds_left, finished ? "\n" : "");
    } else if (finished || elapsed - last_line_ >= line_interval) {
      fmt::print(stderr, "Step {} of {} ({:.0f}%)\n", done, total_, 100 * share);
      last_line_ = elapsed;
    }
  }

 private:
  static constexpr int width = 40;
  static constexpr Seconds line_interval{5};

  std::int64_t total_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Seconds last_line_{0};
};

}  // namespace

Seconds run_with_progress(heddle::Device& device, heddle::Program& program, std::int64_t steps) {
  // Batches grow until waiting between two of them costs next to nothing.
  constexpr Seconds batch_time{0.05};
  ProgressBar bar(steps);
  device.wait();
  const auto start = Clock::now();
  for (std::int64_t done = 0, batch = 1; done < steps;) {
    const auto batch_start = Clock::now();
    batch = std::min(batch, steps - done);
    program.run(batch);
    device.wait();
    done += batch;
    if (Clock::now() - batch_start < batch_time) batch *= 2;
    bar.show(done, Clock::now() - start);
  }
  return Clock::now() - start;
}

}  // namespace example
