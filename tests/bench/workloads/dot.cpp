#include <numeric>

#include "data.hpp"
#include "workload.hpp"

namespace bench {

// Both sides bring the sum to the host each time.
Rows dot(Setup& setup) {
  const int n = setup.stream_size();
  const auto a_values = noise(n, 1), b_values = noise(n, 2);

  hd::Array<float> a(setup.device, a_values), b(setup.device, b_values);
  hd::Scalar<float> product(setup.device, 0);
  hd::Program step([&] { product = hd::sum(a * b); }, setup.options);
  float result = 0;
  const auto with_heddle = [&] {
    step.run();
    result = product.get();
  };

  Baseline& baseline = setup.baseline;
  const std::size_t groups = setup.on_gpu ? 4224 : 64, items = setup.on_gpu ? 256 : 1;
  const auto hand_a = baseline.copy_of(a_values), hand_b = baseline.copy_of(b_values),
             partial = baseline.filled(groups, 0);
  const cl_uint vectors = n / (setup.on_gpu ? 4 : 16);
  const auto kernel = baseline.kernel("-DSTREAM", setup.on_gpu ? "dot_gpu" : "dot_cpu", hand_a,
                                      hand_b, partial, vectors);
  std::vector<float> partial_sums;
  const auto by_hand = [&] {
    baseline.launch(kernel, groups * items, items);
    partial_sums = baseline.read(partial, groups);
  };

  const auto seconds =
      race({setup.through_heddle(with_heddle), setup.through_baseline(by_hand)}, setup.sweeps());
  const double exact = std::inner_product(a_values.begin(), a_values.end(), b_values.begin(), 0.0);
  check_close("the dot product", result, exact, 2e-6 * exact);
  check_close("the baseline's dot product",
              std::accumulate(partial_sums.begin(), partial_sums.end(), 0.0), exact, 1e-4 * exact);

  const double gigabytes = 8e-9 * n, rate = gigabytes / seconds[0];
  return {{"dot", "GB/s", rate, gigabytes / seconds[1], at_least(0.95), rate}};
}

}  // namespace bench
