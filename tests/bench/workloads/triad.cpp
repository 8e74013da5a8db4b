#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

constexpr float scale = 0.5F;

double gigabytes(const Setup& setup) { return 12e-9 * setup.stream_size(); }

Contender hand_written(Setup& setup, const cl::Buffer& a, const cl::Buffer& b,
                       const cl::Buffer& c) {
  const auto kernel = setup.baseline.kernel("-DSTREAM", "triad", a, b, c, scale);
  return setup.through_baseline(
      [&setup, kernel] { setup.baseline.launch(kernel, setup.stream_size() / 4, 256); });
}

}  // namespace

double measure_bandwidth(Setup& setup) {
  const auto filled = [&](float value) {
    return setup.baseline.filled(setup.stream_size(), value);
  };
  const auto a = filled(1), b = filled(2), c = filled(3);
  return gigabytes(setup) / race({hand_written(setup, a, b, c)}, setup.sweeps())[0];
}

Rows triad(Setup& setup) {
  const int n = setup.stream_size();
  const auto b_values = noise(n, 1), c_values = noise(n, 2);

  hd::Array<float> a(setup.device, n), b(setup.device, b_values), c(setup.device, c_values);
  // Otherwise only the last of several runs in a row would be computed.
  hd::Program step([&] { a = b + scale * c; }, one_step_a_pass(setup.options));

  Baseline& baseline = setup.baseline;
  const auto hand_a = baseline.filled(n, 0), hand_b = baseline.copy_of(b_values),
             hand_c = baseline.copy_of(c_values);

  // A run for each sweep: several steps in one could share a pass over the memory.
  const auto seconds =
      race({setup.through_heddle([&] { step.run(); }), hand_written(setup, hand_a, hand_b, hand_c)},
           setup.sweeps());
  check_close("the triad", a.read(), baseline.read(hand_a, n), 0);

  const double rate = gigabytes(setup) / seconds[0];
  return {{"triad", "GB/s", rate, gigabytes(setup) / seconds[1], at_least(0.95), rate}};
}

}  // namespace bench
