#include "data.hpp"
#include "workload.hpp"

namespace bench {

// The cost of queueing one small kernel: as a Program, and as a statement that runs at once.
Rows launch(Setup& setup) {
  constexpr int n = 1024;
  constexpr Batches batches{.count = 31, .repeats = 2000};

  // Small whole numbers keep every sum exact, so that a single lost launch shows.
  std::vector<float> increments(n), expected(n);
  for (int i = 0; i < n; ++i) {
    increments[i] = static_cast<float>(1 + i % 61);
    expected[i] = 0.5F * increments[i] * static_cast<float>(batches.total());
  }

  hd::Array<float> a(setup.device, n), c(setup.device, n), b(setup.device, increments);
  hd::Options one_launch_a_run = setup.options;
  one_launch_a_run.tile_depth = 1;
  hd::Program step([&] { a += 0.5 * b; }, one_launch_a_run);

  Baseline& baseline = setup.baseline;
  const auto hand_a = baseline.filled(n, 0), hand_b = baseline.copy_of(increments);
  const auto kernel = baseline.kernel("-DSTREAM", "small_axpy", hand_a, hand_b, 0.5F);

  const auto seconds =
      race({setup.through_heddle([&] { step.run(); }), setup.through_heddle([&] { c += 0.5 * b; }),
            setup.through_baseline([&] { baseline.launch(kernel, n, cl::NullRange); })},
           batches);
  check_close("the program's result", a.read(), expected, 0);
  check_close("the statement's result", c.read(), expected, 0);
  check_close("the baseline's result", baseline.read(hand_a, n), expected, 0);

  return {{"launch", "us", 1e6 * seconds[0], 1e6 * seconds[2], at_most(1.1)},
          {"launch_at_once", "us", 1e6 * seconds[1], 1e6 * seconds[2], at_most(1.5)}};
}

}  // namespace bench
