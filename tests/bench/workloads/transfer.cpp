// Copies between pinned host memory and the device, alone and beside computation.
#include <algorithm>
#include <cmath>

#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

std::optional<Target> on_gpu(const Setup& setup, Target target) {
  return setup.on_gpu ? std::optional(target) : std::nullopt;
}

}  // namespace

Rows transfer(Setup& setup) {
  constexpr int n = 1 << 26;
  constexpr std::size_t bytes = n * sizeof(float);
  const auto values = noise(n, 1);
  hd::Array<float> a(setup.device, n);
  hd::HostArray<float> source(setup.device, n), sink(setup.device, n);
  std::ranges::copy(values, source.begin());

  const cl::CommandQueue& queue = setup.baseline.queue();
  const cl::Buffer hand_a = setup.baseline.filled(n, 0);
  const cl::Buffer pinned(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_ALLOC_HOST_PTR, 2 * bytes);
  auto* hand = static_cast<float*>(
      queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 2 * bytes));
  std::ranges::copy(values, hand);

  const auto seconds = race(
      {setup.through_heddle([&] { a.write_async(source); }),
       setup.through_baseline([&] { queue.enqueueWriteBuffer(hand_a, CL_FALSE, 0, bytes, hand); }),
       setup.through_heddle([&] { a.read_async(sink); }), setup.through_baseline([&] {
         queue.enqueueReadBuffer(hand_a, CL_FALSE, 0, bytes, hand + n);
       })},
      {9, 3});
  check_close("the copy", std::as_const(sink), values, 0);
  check_close("the baseline's copy", {hand + n, n}, values, 0);
  queue.enqueueUnmapMemObject(pinned, hand);
  const auto rate = [&](std::size_t i) { return 1e-9 * bytes / seconds[i]; };
  return {{"upload", "GB/s", rate(0), rate(1), on_gpu(setup, at_least(0.95))},
          {"download", "GB/s", rate(2), rate(3), on_gpu(setup, at_least(0.95))}};
}

// Its baseline is the same code with a wait after each stage.
Rows pipeline(Setup& setup) {
  constexpr int n = 1 << 24, sets = 3, chunks = 24;
  const auto values = noise(n, 1);
  std::vector<hd::Array<float>> fields;
  std::vector<hd::Program> programs;
  std::vector<hd::HostArray<float>> results;
  hd::HostArray<float> source(setup.device, n);
  std::ranges::copy(values, source.begin());
  fields.reserve(sets);
  for (int set = 0; set < sets; ++set) {
    auto& a = fields.emplace_back(setup.device, n, hd::Boundary::periodic());
    programs.emplace_back([&] { a = a(1); }, hd::Options{.tile_depth = 1});
    results.emplace_back(setup.device, n);
  }

  // As many steps as make the computation last as long as a copy.
  const auto stage = race(
      {setup.through_heddle([&] { fields[0].write_async(source); }), setup.running(programs[0])},
      {3, 8});
  const int steps = std::max(static_cast<int>(std::lround(stage[0] / stage[1])), 1);

  const auto in_mode = [&](bool is_synchronous) {
    return setup.through_heddle([&, is_synchronous] {
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const int set = chunk % sets;
        fields[set].write_async(source);
        if (is_synchronous) setup.device.wait();
        programs[set].run(steps);
        if (is_synchronous) setup.device.wait();
        fields[set].read_async(results[set]);
        if (is_synchronous) setup.device.wait();
      }
    });
  };
  const auto seconds = race({in_mode(true), in_mode(false)}, {5, 1});
  in_mode(false)(1);
  std::vector<float> expected = values;
  std::ranges::rotate(expected, expected.begin() + steps);
  for (const auto& result : results) check_close("a chunk", result, expected, 0);
  return {{"pipeline", "ms", 1e3 * seconds[1], 1e3 * seconds[0], on_gpu(setup, at_most(0.6))}};
}

}  // namespace bench
