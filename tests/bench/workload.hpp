// A workload is a function in workloads/ and a line in main.cpp. It times plain Heddle code beside
// the hand-written kernel, and throws if a result is wrong.
#pragma once

#include <cstddef>
#include <heddle/heddle.hpp>
#include <vector>

#include "baseline.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace bench {

namespace hd = heddle;

struct Setup {
  hd::Device device;
  hd::Options options;
  double tuning_seconds = 0;  // 0 in the untuned round
  Baseline baseline{device};
  bool on_gpu = device.info().kind == hd::DeviceKind::gpu;

  // The length of the arrays that stream through memory.
  int stream_size() const { return on_gpu ? 1 << 28 : 1 << 26; }

  // For work that sweeps the memory: a GPU needs more repeats to hide the wait after a batch.
  Batches sweeps() const { return on_gpu ? Batches{9, 24} : Batches{9, 4}; }

  // For work that may take many steps a pass.
  Batches long_runs() const { return on_gpu ? Batches{7, 48} : Batches{5, 24}; }

  hd::Options without_guards() const {
    hd::Options unchecked = options;
    unchecked.unchecked = true;
    return unchecked;
  }

  // Call it when the fields have their values. In the tuned round it tunes the program.
  void get_ready(hd::Program& program) const {
    if (tuning_seconds == 0) return;
    program.set_name("tuned");  // another Program to the cache, so the untuned one stays so
    program.tune(tuning_seconds);
  }
  // A target for an untuned run on a CPU, or a tuned one on a GPU.
  std::optional<Target> beyond_sweeps(std::optional<double> on_cpu, double tuned_on_gpu) const {
    if (on_gpu) return tuning_seconds > 0 ? std::optional(at_least(tuned_on_gpu)) : std::nullopt;
    return on_cpu ? std::optional(at_least(*on_cpu)) : std::nullopt;
  }

  Contender running(hd::Program& program) {
    return [this, &program](int steps) {
      program.run(steps);
      device.wait();
    };
  }

  // `enqueue` queues the work once, through Heddle or through the baseline.
  Contender through_heddle(auto enqueue) { return repeating(enqueue, device); }
  Contender through_baseline(auto enqueue) { return repeating(enqueue, baseline); }

 private:
  static Contender repeating(auto enqueue, auto& queue) {
    return [enqueue, &queue](int repeats) {
      for (int i = 0; i < repeats; ++i) enqueue();
      queue.wait();
    };
  }
};

using Rows = std::vector<Row>;

// The hand-written triad's GB/s.
double measure_bandwidth(Setup& setup);

inline hd::Options one_step_a_pass(hd::Options options) {
  options.tile_depth = 1;
  return options;
}

Rows triad(Setup& setup);
Rows dot(Setup& setup);
Rows launch(Setup& setup);
Rows heat2d(Setup& setup);
Rows heat3d(Setup& setup);
Rows heat2d_tiled(Setup& setup);
Rows heat3d_tiled(Setup& setup);
Rows heat3d_sizes(Setup& setup);
Rows conjugate_gradients(Setup& setup);
Rows converging_loops(Setup& setup);
Rows wave(Setup& setup);
Rows fdtd(Setup& setup);
Rows lbm_in_place(Setup& setup);
Rows lbm_half_in_place(Setup& setup);
Rows heat3d_mixed(Setup& setup);
Rows transfer(Setup& setup);
Rows pipeline(Setup& setup);
Rows lbm(Setup& setup);
Rows lbm_half(Setup& setup);
Rows wind_tunnel(Setup& setup);
Rows wind_tunnel_half(Setup& setup);
Rows scan(Setup& setup);
Rows sort(Setup& setup);
Rows sort_by_key(Setup& setup);
Rows histogram(Setup& setup);
Rows particles(Setup& setup);
Rows deposit(Setup& setup);
Rows lennard_jones(Setup& setup);
Rows generate(Setup& setup);
Rows large_tree(Setup& setup);
Rows endurance(Setup& setup);
Rows acl(Setup& setup);

}  // namespace bench
