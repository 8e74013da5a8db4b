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
  Baseline baseline{device};
  bool on_gpu = device.info().kind == hd::DeviceKind::gpu;

  // The length of the arrays that stream through memory.
  int stream_size() const { return on_gpu ? 1 << 28 : 1 << 26; }

  // For work that sweeps the memory: a GPU needs more repeats to hide the wait after a batch.
  Batches sweeps() const { return on_gpu ? Batches{9, 24} : Batches{9, 4}; }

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

Rows triad(Setup& setup);
Rows dot(Setup& setup);
Rows launch(Setup& setup);
Rows heat2d(Setup& setup);
Rows heat3d(Setup& setup);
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
Rows generate(Setup& setup);
Rows acl(Setup& setup);

}  // namespace bench
