// A GPU solves by transforms. These tests give any device a GPU's schedules.
#include <gtest/gtest.h>
#include <numbers>

#include "fixture.hpp"
#include "host_problem.hpp"
#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

class PoissonTransforms : public Poisson {
 protected:
  static const Device& gpu() {
    static const Device like_a_gpu = detail::reopen(
        device(), [](detail::Target& target) { target.architecture = detail::Architecture::gpu; });
    return like_a_gpu;
  }

  template <int N>
  static void expect_one_iteration(HostProblem<N> problem, double diagonal = 0) {
    problem.diagonal = Cells(problem.size(), diagonal);
    const Cells source = noise(problem.size(), 1);
    const auto b = field_of<double>(gpu(), problem.shape, source);
    auto x = problem.template make_field<double>(gpu());
    const auto solve = [&](auto... h) {
      return solve_poisson(x, b, {h...}, {.diagonal = diagonal}).get();
    };
    EXPECT_EQ(std::apply(solve, problem.spacing), 1);
    EXPECT_LE(problem.relative_residual(x.read(), source), 1e-12);
  }

  const std::array<Wall, 2> around_{Wall::periodic(), Wall::periodic()},
      closed_{Wall::mirror(), Wall::mirror()}, held_{Wall::dirichlet(0), Wall::dirichlet(0)},
      held_below_{Wall::dirichlet(1), Wall::neumann(2, 1)},
      held_above_{Wall::mirror(), Wall::dirichlet(-1)};
};

TEST_F(PoissonTransforms, SolveInOneIteration) {
  expect_one_iteration<3>({{16, 9, 4}, {1, 0.5, 2}, {held_below_, around_, held_}});
}

TEST_F(PoissonTransforms, TakeEveryPairOfRulesAndLengthsOfSmallPrimes) {
  SKIP_UNLESS_FULL();
  expect_one_iteration<3>({{24, 7, 20}, {1, 1, 1}, {around_, held_above_, closed_}});
  expect_one_iteration<3>(
      {{15, 1, 512}, {1, 1, 1}, {closed_, {Wall::fixed(1), Wall::mirror()}, around_}});
  expect_one_iteration<2>({{512, 2}, {1, 3}, {held_, closed_}});
}

TEST_F(PoissonTransforms, TakeAnyRulesAndLengthOnTheLastAxis) {
  SKIP_UNLESS_FULL();
  expect_one_iteration<2>({{6, 60}, {1, 1}, {around_, around_}}, 0.5);
  expect_one_iteration<2>({{8, 37}, {1, 1}, {closed_, {Wall::robin(1, 5, 1, 1), Wall::fixed(2)}}});
  expect_one_iteration<2>({{8, 48}, {1, 0.1}, {closed_, held_above_}});
  expect_one_iteration<2>({{8, 48}, {0.5, 1}, {around_, held_below_}});
  expect_one_iteration<2>({{8, 1}, {1, 1}, {held_, closed_}});
}

TEST_F(PoissonTransforms, SolveASingularProblemOrSayWhyNot) {
  SKIP_UNLESS_FULL();
  const HostProblem<2> problem{{2, 192}, {1, 1}, {closed_, around_}};
  Cells source = noise(problem.size(), 2);
  const double mean = mean_of(source);
  for (double& cell : source) cell -= mean;
  auto x = problem.make_field<float>(gpu());
  auto b = field_of<float>(gpu(), problem.shape, source);
  Scalar<std::int64_t> iterations(gpu());
  const Program solve([&] { iterations = solve_poisson(x, b); });
  x = 3;
  solve.run();
  EXPECT_EQ(iterations.get(), 1);
  EXPECT_LE(error_of(x.read(), problem.solve(source, true)), 2e-6);

  const std::vector<float> before = x.read();
  b += 0.26;
  solve.run();
  EXPECT_TRUE(wait_throws(gpu(), "only up to a constant", "not 0.2"));
  EXPECT_EQ(x.read(), before);
  b = 0;
  solve.run();
  EXPECT_EQ(max(abs(x)).get(), 0);
}

// In float, 2 plus the lowest eigenvalue would keep one digit of it.
TEST_F(PoissonTransforms, KeepTheLongestWavesInFloatOrSayThatTheyOverflow) {
  SKIP_UNLESS_FULL();
  constexpr double h = 1000, pi = std::numbers::pi;
  Field<float, 2> x(gpu(), {4, 2048}, Boundary::mirror()), b = x.clone();
  const auto wave = cos(pi / 4 * (cast<double>(x.index(0)) + 0.5)) *
                    cos(pi / 2048 * (cast<double>(x.index(1)) + 0.5));
  const double eigenvalue =
      std::pow(2 * std::sin(pi / 8) / h, 2) + std::pow(2 * std::sin(pi / 4096), 2);
  b = cast<float>(-eigenvalue * wave);
  const Program solve([&] { solve_poisson(x, b, {h, 1}); });
  solve.run();
  EXPECT_LE(max(abs(cast<double>(x) - wave)).get(), 2e-6);
  b = b * 1e20 * 1e19;
  solve.run();
  EXPECT_TRUE(wait_throws(gpu(), "too large for its type"));
}

TEST_F(PoissonTransforms, AreMeasuredAndRepeatedForAToleranceCloseToRounding) {
  SKIP_UNLESS_FULL();
  HostProblem<2> problem{{2, 2048}, {1, 1}, {closed_, held_}};
  problem.k = Cells(problem.size(), 2);
  auto x = problem.make_field<double>(gpu());
  const Cells source = noise(problem.size(), 3, 0.5, 1);
  const auto b = field_of<double>(gpu(), problem.shape, source);
  const auto solve = [&] {
    return solve_poisson(x, b, 1, {.tolerance = 6.5e-11, .coefficient = 2}).get();
  };
  EXPECT_EQ(solve(), 2);
  EXPECT_LE(problem.relative_residual(x.read(), source), 6.5e-11);
  EXPECT_EQ(solve(), 0);
}

}  // namespace
}  // namespace heddle::test
