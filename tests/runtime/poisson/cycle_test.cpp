#include <gtest/gtest.h>

#include <iostream>

#include "fixture.hpp"
#include "host_problem.hpp"

namespace heddle::test {
namespace {

using Faces = std::array<std::array<Wall, 2>, 3>;

std::vector<Faces> mixes_of_rules() {
  const Wall around = Wall::periodic(), mirror = Wall::mirror(), held = Wall::dirichlet(1);
  const Wall fixed = Wall::fixed(-1), slope = Wall::neumann(0.1, 1),
             stiff = Wall::robin(1, 0.3, 2, 1);
  return {{{{around, around}, {around, around}, {around, around}}},
          {{{mirror, mirror}, {around, around}, {mirror, mirror}}},
          {{{held, held}, {held, held}, {held, held}}},
          {{{fixed, fixed}, {fixed, fixed}, {fixed, fixed}}},
          {{{fixed, mirror}, {slope, Wall::robin(1, 4, 2, 1)}, {held, stiff}}},
          {{{around, around}, {mirror, slope}, {mirror, held}}},
          {{{mirror, Wall::robin(0.01, 1, 0, 1)}, {mirror, mirror}, {around, around}}}};
}
constexpr int singular_mixes = 2;

/// The cells along an edge, and the mix of rules.
class PoissonCycle : public Poisson, public testing::WithParamInterface<std::tuple<int, int>> {};
INSTANTIATE_TEST_SUITE_P(, PoissonCycle,
                         testing::Combine(testing::Values(31, 66, 257, 512), testing::Range(0, 7)));

TEST_P(PoissonCycle, CutsTheResidualTenfold) {
  SKIP_UNLESS_FULL();
  const int n = std::get<0>(GetParam()), mix = std::get<1>(GetParam());
  if (n > 100 && device().info().kind != DeviceKind::gpu) GTEST_SKIP() << "it needs a GPU";
  const HostProblem<3> problem{{n, n, n}, {1, 1, 1}, mixes_of_rules()[mix]};
  auto x = problem.make_field<double>(device());
  Field<double, 3> b(device(), problem.shape);
  Scalar<std::int64_t> cycles(device());
  const Program solve(
      [&] { cycles = solve_poisson(x, b, 1, {.tolerance = 1e-9, .multigrid = true}); });
  const auto residual = [&] { return std::sqrt(sum(pow(b - laplacian(x), 2)).get()); };

  Expr<double> smooth = 1;
  for (int axis = 0; axis < 3; ++axis) smooth = smooth * cos(2.5 / n * cast<double>(b.index(axis)));
  const auto rough =
      random_uniform<double>(3, b.index(0) + n * (b.index(1) + n * b.index(2))) - 0.5;
  for (const bool is_smooth : {false, true}) {
    b = is_smooth ? 1 + smooth : rough;
    if (mix < singular_mixes) b -= sum(b) / b.size();
    x = 0;
    const double first = residual();
    solve.run();
    const double left = residual() / first;
    const double each_leaves = std::pow(left, 1 / static_cast<double>(cycles.get()));
    std::cout << n << " cells, mix " << mix << ": " << cycles.get() << " cycles leave "
              << each_leaves << " each\n";
    EXPECT_LE(left, 1.1e-9);
    EXPECT_LE(each_leaves, 0.1);
  }
}

}  // namespace
}  // namespace heddle::test
