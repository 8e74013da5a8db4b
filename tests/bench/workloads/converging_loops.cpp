// What it costs to stop at convergence: conjugate gradients on a small grid, beside the same
// iterations in a loop of fixed length.
#include <cmath>
#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

class SmallPoisson {
 public:
  static constexpr int n = 64;
  static constexpr double tolerance = 1e-10;

  explicit SmallPoisson(const hd::Device& device)
      : x(device, {n, n, n}, hd::Boundary::fixed(0)), squares_(device) {
    b = hd::random_uniform<double>(1, x.index(0) + n * (x.index(1) + n * x.index(2)));
  }

  void start() {
    x = 0;
    r_ = b;
    p_ = b;
    squares_ = hd::sum(b * b);
  }

  /// Gives the sum of the residual's squares.
  hd::Expr<double> iterate() {
    q_ = hd::laplacian(p_);
    const auto alpha = squares_ / hd::sum(p_ * q_);
    x += alpha * p_;
    r_ -= alpha * q_;
    const auto next = hd::sum(r_ * r_);
    p_ = r_ + next / squares_ * p_;
    squares_ = next;
    return next;
  }

  double relative_residual() const {
    return std::sqrt(hd::sum(hd::pow(b - hd::laplacian(x), 2)).get() / hd::sum(b * b).get());
  }

  hd::Field<double, 3> x, b = x.clone();

 private:
  hd::Field<double, 3> r_ = x.clone(), p_ = x.clone(), q_ = x.clone();
  hd::Scalar<double> squares_;
};

/// `solve` records a whole solve from 0, and gives its iterations.
Row beside_fixed_loop(const char* name, Setup& setup, auto solve) {
  SmallPoisson own(setup.device), fixed(setup.device);
  hd::Scalar<std::int64_t> iterations(setup.device);
  hd::Program whole([&] { iterations = solve(own); }, setup.options);
  whole.run();
  const std::int64_t count = iterations.get();

  const hd::Program start([&] { fixed.start(); }, setup.options),
      iterate([&] { fixed.iterate(); }, setup.options);
  const Contender fixed_loop = setup.through_heddle([&] {
    start.run();
    iterate.run(count);
  });
  const auto seconds =
      race({setup.running(whole), fixed_loop}, setup.on_gpu ? Batches{9, 8} : Batches{5, 1});
  for (const SmallPoisson* each : {&own, &fixed})
    check_close("the residual", each->relative_residual(), 0, 2 * SmallPoisson::tolerance);
  return {name, "ms", 1e3 * seconds[0], 1e3 * seconds[1], at_most(1.2)};
}

}  // namespace

Rows converging_loops(Setup& setup) {
  const auto by_hand = [](SmallPoisson& problem) {
    problem.start();
    const hd::Scalar<double> enough =
        SmallPoisson::tolerance * SmallPoisson::tolerance * hd::sum(problem.b * problem.b);
    return hd::repeat_until(10'000, [&] { return problem.iterate() <= enough; });
  };
  const auto by_library = [](SmallPoisson& problem) {
    problem.x = 0;
    return hd::solve_linear(problem.x, [](auto v) { return hd::laplacian(v); }, problem.b,
                            {.conjugate_gradients = true});
  };
  return {beside_fixed_loop("repeat_until", setup, by_hand),
          beside_fixed_loop("solve_linear", setup, by_library)};
}

}  // namespace bench
