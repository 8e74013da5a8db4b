#include <gtest/gtest.h>

#include "fixture.hpp"
#include "host_problem.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

using PoissonTerms = Poisson;

const std::array closed{Wall::mirror(), Wall::mirror()};

TEST_F(PoissonTerms, ANetSourceInAPocketIsAnErrorThatSpoilsNoLaterSolve) {
  SKIP_UNLESS_FULL();
  Field<float, 2> x(device(), {9, 6}, Boundary::mirror()), b(device(), {9, 6});
  Field<bool, 2> solid(device(), {9, 6});
  x.set_boundary(0, Side::low, Boundary::dirichlet(1));
  solid.view({4, 0}, {5, 6}) = true;
  const Program solve([&] { solve_poisson(x, b, 1, {.solid = solid}); });
  b.view({6, 1}, {7, 2}) = 1;
  for (const float net : {1.0F, 1e-3F, 1e-4F}) {
    b.view({8, 4}, {9, 5}) = net - 1;
    solve.run();
    EXPECT_TRUE(wait_throws(device(), "did not converge")) << net;
    b.view({8, 4}, {9, 5}) = -1;
    solve.run();
    EXPECT_LT(max(abs(x.view({0, 0}, {4, 6}) - 1)).get(), 1e-5) << net;
  }
}

TEST_F(PoissonTerms, ASmallPocketAmongLargeSourcesDoesNotDrift) {
  SKIP_UNLESS_FULL();
  constexpr int nx = 40, ny = 32;
  Field<float, 2> x(device(), {nx, ny}, Boundary::dirichlet(0)), b(device(), {nx, ny});
  Field<bool, 2> solid(device(), {nx, ny});
  solid.view({10, 10}, {18, 16}) = true;
  solid.view({11, 11}, {17, 15}) = false;
  auto pocket = b.view({11, 11}, {17, 15});
  const Program solve([&] { solve_poisson(x, b, 1, {.solid = solid}); });
  for (int seed = 1; seed < 11; ++seed) {
    for (const float net : {0.0F, 1e-5F, 2e-5F, 4e-5F, 1e-4F, -1e-4F, 1e-3F, 1e-2F}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", net source " << net);
      const Cells source = noise(nx * ny, seed);
      b.write(std::vector<float>(source.begin(), source.end()));
      pocket += (net - sum(pocket)) / 24;
      x = 0;
      solve.run();
      if (wait_throws(device(), "did not converge")) {
        EXPECT_NE(net, 0);
      } else {
        EXPECT_LT(std::abs(net), 1e-3F);
        EXPECT_LT(max(abs(x)).get(), 100);
      }
    }
  }
}

// One Program meets all kinds of data, since each takes time to build.
TEST_F(PoissonTerms, AgreeWithADenseSolveOrAreRefused) {
  HostProblem<2> problem{
      {7, 4},
      {0.5, 0.5},
      {{{Wall::dirichlet(1), Wall::mirror()}, {Wall::periodic(), Wall::periodic()}}}};
  problem.k = noise(28, 1, 0.01, 10);
  problem.faces = {noise(32, 2, 0.5, 2), noise(28, 3, 0.5, 2)};
  problem.diagonal = noise(28, 4, 0, 1);
  problem.solid.resize(28);
  problem.solid[10] = problem.solid[11] = true;
  Cells source = noise(28, 5);
  source[10] = problem.k[11] = NAN;

  auto x = problem.make_field<double>(device());
  Field<double, 2> b(device(), {7, 4}), k(device(), {7, 4}), diagonal(device(), {7, 4});
  Field<bool, 2> solid(device(), {7, 4});
  const auto across_x =
      field_of<double>(device(), std::array<std::int64_t, 2>{8, 4}, problem.faces[0]);
  const auto across_y = field_of<double>(device(), problem.shape, problem.faces[1]);
  const Program solve([&] {
    solve_poisson(x, b, 0.5,
                  {.max_iterations = 100,
                   .coefficient = k,
                   .faces = {across_x, across_y},
                   .diagonal = diagonal,
                   .solid = solid});
  });
  const auto run = [&] {
    b.write(source);
    k.write(problem.k);
    diagonal.write(problem.diagonal);
    solid.write(problem.solid);
    x.write(Cells(28, 9));
    solve.run();
  };
  const auto expect_solution = [&](bool is_singular) {
    run();
    Cells expected = problem.solve(source, is_singular);
    for (std::size_t i = 0; i < 28; ++i) expected[i] = problem.solid[i] ? 9 : expected[i];
    EXPECT_LE(error_of(x.read(), expected), 1e-8);
    EXPECT_LE(problem.relative_residual(x.read(), source), 1e-10);
  };
  expect_solution(false);

  // A solid column shuts the cells beyond it off from the Dirichlet face.
  problem.diagonal = Cells(28);
  for (int y = 0; y < 4; ++y) problem.solid[7 * y + 1] = true;
  run();
  EXPECT_TRUE(wait_throws(device(), "did not converge: the residual is"));

  for (int y = 0; y < 4; ++y) problem.solid[7 * y] = true;
  run();
  EXPECT_TRUE(wait_throws(device(), "only up to a constant"));
  for (std::size_t i = 0; i < 27; ++i)
    source[27] = (i == 0 ? 0 : source[27]) - (problem.solid[i] ? 0 : source[i]);
  expect_solution(true);

  problem.k[5] = -2;
  run();
  EXPECT_TRUE(wait_throws(device(), "coefficients of 0 or more, but one is -2"));
}

TEST_F(PoissonTerms, ThatAreUniformKeepTheSpeedOfTheCycle) {
  SKIP_UNLESS_FULL();
  HostProblem<2> problem{{16, 13}, {1, 1}, {closed, closed}};
  problem.k = Cells(problem.size(), 3);
  problem.diagonal = Cells(problem.size(), 0.01);
  auto x = problem.make_field<double>(device());
  const Cells b = noise(problem.size(), 6);
  const Scalar<double> diagonal(device(), 0.01);
  EXPECT_LE(solve_poisson(x, field_of<double>(device(), problem.shape, b), 1,
                          {.coefficient = 3, .diagonal = diagonal, .multigrid = true})
                .get(),
            10);
  EXPECT_LE(error_of(x.read(), problem.solve(b)), 1e-8);
}

/// Balls of radius 6 in a grid of 63 x 48 x 40, or 0 around them.
Cells balls() {
  Cells inside;
  for (int i = 0; i < 63 * 48 * 40; ++i)
    inside.push_back(std::hypot(i % 63 % 19 - 9, i / 63 % 48 % 17 - 8, i / (63 * 48) % 21 - 10) <
                     6);
  return inside;
}

TEST_F(PoissonTerms, WithJumpsAndSolidsTakeFewIterations) {
  SKIP_UNLESS_FULL();
  HostProblem<3> problem{
      {63, 48, 40}, {1, 1, 1}, {{closed, closed, {Wall::mirror(), Wall::dirichlet(0)}}}};
  auto x = problem.make_field<double>(device());
  const Cells source = noise(problem.size(), 7, 0, 1);
  const auto b = field_of<double>(device(), problem.shape, source);
  Field<double, 3> k(device(), problem.shape);
  Field<bool, 3> solid(device(), problem.shape);
  Scalar<std::int64_t> iterations(device());
  const Program solve([&] {
    x = 0;
    iterations = solve_poisson(x, b, 1, {.tolerance = 1e-8, .coefficient = k, .solid = solid});
  });
  for (const double in_balls : {1.0, 0.0, 1e-3, 1e3}) {
    problem.k.clear();
    problem.solid.clear();
    for (const double inside : balls()) {
      problem.k.push_back(inside > 0 ? in_balls : 1);
      problem.solid.push_back(problem.k.back() == 0);
    }
    k.write(problem.k);
    solid.write(problem.solid);
    solve.run();

    EXPECT_LE(iterations.get(), in_balls > 1 ? 90 : 20);
    EXPECT_LE(problem.relative_residual(x.read(), source), 1e-8);
  }
}

}  // namespace
}  // namespace heddle::test
