#include <gtest/gtest.h>

#include <numbers>

#include "fixture.hpp"
#include "host_problem.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

class PoissonMethod : public EitherMethod {
 protected:
  template <int N>
  void expect_dense_solution(const HostProblem<N>& problem, std::int64_t most_cycles) {
    const Cells b = noise(problem.size(), 1);
    const auto source = field_of<double>(device(), problem.shape, b);
    auto x = problem.template make_field<double>(device());
    x.write(noise(problem.size(), 2));
    const auto solve = [&](auto... h) {
      return solve_poisson(x, source, {h...}, {.multigrid = GetParam()}).get();
    };
    EXPECT_LE(std::apply(solve, problem.spacing), GetParam() ? most_cycles : 1);
    EXPECT_LE(problem.relative_residual(x.read(), b), 1e-10);
    EXPECT_LE(error_of(x.read(), problem.solve(b)), 1e-8);
  }
};
INSTANTIATE_TEST_SUITE_P(, PoissonMethod, testing::Bool(), method_name);

TEST_P(PoissonMethod, AgreesWithADenseSolveUnderEveryRule) {
  expect_dense_solution<3>({{7, 4, 5},
                            {0.5, 0.6, 0.5},
                            {{{Wall::periodic(), Wall::periodic()},
                              {Wall::fixed(1), Wall::neumann(0.5, 0.6)},
                              {Wall::robin(2, 3, 1, 0.5), Wall::dirichlet(-2)}}}},
                           10);
}

TEST_P(PoissonMethod, TakesThinAndStronglyAnisotropicGrids) {
  SKIP_UNLESS_FULL();
  const std::array walls{Wall::dirichlet(1), Wall::mirror()};
  const std::array around{Wall::periodic(), Wall::periodic()};
  expect_dense_solution<1>({{1}, {1}, {walls}}, 1);
  expect_dense_solution<3>({{1, 2, 13}, {1, 1, 1}, {around, around, walls}}, 10);
  expect_dense_solution<2>({{17, 12}, {1, 0.01}, {walls, around}}, 12);
}

// exp(x) sin(y) has no Laplacian, so the boundary's values make all of it.
TEST_F(Poisson, IsOfSecondOrderWithValuesInFieldsAndScalars) {
  SKIP_UNLESS_FULL();
  const auto error_at = [](int n) {
    const double h = 1.0 / n;
    Field<double, 2> x(device(), {n, n});
    Array<double> left(device(), n), right(device(), n), top(device(), n);
    const Scalar<double> bottom(device(), 3);
    const auto centre = [&](const auto& u, int axis) {
      return (cast<double>(u.index(axis)) + 0.5) * h;
    };
    left = 3 + sin(centre(left, 0));
    right = std::numbers::e * sin(centre(right, 0));
    top = 6 + exp(centre(top, 0)) * (2 * std::sin(1) + std::cos(1));
    x.set_boundary(0, Side::low, Boundary::dirichlet(left));
    x.set_boundary(0, Side::high, Boundary::neumann(right, h));
    x.set_boundary(1, Side::low, Boundary::dirichlet(bottom));
    x.set_boundary(1, Side::high, Boundary::robin(2, 1, top, h));
    solve_poisson(x, 0, h);
    return max(abs(x - 3 - exp(centre(x, 0)) * sin(centre(x, 1)))).get();
  };
  EXPECT_NEAR(std::log2(error_at(16) / error_at(32)), 2, 0.15);
}

TEST_F(Poisson, TakesTheCellsAroundAViewAsGiven) {
  SKIP_UNLESS_FULL();
  const HostProblem<2> inner{
      {4, 3}, {1, 1}, {{{Wall::fixed(5), Wall::fixed(5)}, {Wall::dirichlet(1), Wall::fixed(5)}}}};
  Field<double, 3> all(device(), {6, 4, 2});
  all.set_boundary(1, Side::low, Boundary::dirichlet(1));
  all = 5;
  auto x = all.slice(2, 1).view({1, 0}, {5, 3});
  solve_poisson(x, x - 3, 1, SolveOptions{1e-12});
  EXPECT_LE(error_of(x.read(), inner.solve(Cells(12, 2))), 1e-11);
  EXPECT_EQ(count(all == 5).get(), 48 - 12);
}

// One Program meets all kinds of data, since each takes time to build.
TEST_P(PoissonMethod, SolvesASingularProblemOrSaysWhyNot) {
  if (GetParam()) {
    SKIP_UNLESS_FULL();
  }
  const HostProblem<2> problem{
      {8, 4}, {1, 1}, {{{Wall::periodic(), Wall::periodic()}, {Wall::mirror(), Wall::mirror()}}}};
  auto x = problem.make_field<float>(device());
  Field<float, 2> b(device(), problem.shape);
  Scalar<std::int64_t> iterations(device());
  const std::string line = next_line();
  const Program solve([&] { iterations = solve_poisson(x, b, 1, {.multigrid = GetParam()}); });
  Cells source = noise(32, 4);
  const double mean = mean_of(source);
  for (double& cell : source) cell -= mean;
  const auto run = [&](double scale, double offset, float guess) {
    std::vector<float> cells;
    for (const double cell : source) cells.push_back(static_cast<float>(scale * (cell + offset)));
    b.write(cells);
    x.write(std::vector(32, guess));
    solve.run();
  };

  for (const double scale : {1.0, 1e-30, 1e30}) {
    run(scale, 1e-7, 100);
    Cells expected = problem.solve(source, true);
    for (double& cell : expected) cell *= scale;
    EXPECT_LE(error_of(x.read(), expected), 1e-6) << scale;
    EXPECT_LE(iterations.get(), 8);
  }
  solve.run();
  EXPECT_LE(iterations.get(), 1);

  run(0, 0, 7);
  EXPECT_EQ(x.read(), std::vector(32, 0.0f));
  EXPECT_EQ(iterations.get(), 0);

  run(1, 0.26, 7);
  EXPECT_TRUE(wait_throws(device(), "only up to a constant", "not 0.2", line));
  EXPECT_EQ(x.read(), std::vector(32, 7.0f));
  run(1, NAN, 7);
  EXPECT_TRUE(wait_throws(device(), "not finite", line));
  EXPECT_EQ(x.read(), std::vector(32, 7.0f));
  run(1, 0, NAN);
  if (GetParam() || device().info().kind != DeviceKind::gpu) {
    EXPECT_TRUE(wait_throws(device(), "not finite"));
  } else {  // the fast transforms ignore the guess
    EXPECT_LE(error_of(x.read(), problem.solve(source, true)), 1e-6);
  }

  x.set_boundary(1, Side::low, Boundary::dirichlet(0));
  EXPECT_TRUE(throws_with([&] { solve.run(); }, "has had a boundary rule set since"));
}

TEST_F(Poisson, TakesTheSpacingOfAViewFromItsDomain) {
  const Domain box(Axis(8, 0, 1), Axis(8, 0, 2));
  Field<double, 2> psi(device(), box.nodes(), Boundary::dirichlet(0));
  solve_poisson(psi.interior(), 1);
  EXPECT_LT(max(abs(laplacian(psi.interior(), {0.125, 0.25}) - 1)).get(), 1e-9);
  EXPECT_TRUE(throws_with([&] { solve_poisson(psi.interior(), 1, 1); }, "Domain"));
  Array<double> p(device(), Domain(Axis::stretched({0, 1, 3, 6, 10})).cells(),
                  Boundary::dirichlet(0));
  EXPECT_TRUE(throws_with([&] { solve_poisson(p.interior(), 1); }, "stretched"));
}

TEST_F(Poisson, KnowsTheTermsOfADivergenceThatIsStoredOrWidened) {
  SKIP_UNLESS_FULL();
  const Domain box(Axis(6, 0, 1), Axis(5, 0, 1));
  Field<float, 2> u(device(), box.faces(0), Boundary::dirichlet(0)),
      v(device(), box.faces(1), Boundary::dirichlet(0));
  Field<double, 2> p(device(), box.cells(), Boundary::mirror()), source = p.clone();
  u = sin(7 * position(u, 0) + 3 * position(u, 1));
  const Program project([&] {
    source = cast<double>(difference(u, 0) + difference(v, 1));
    solve_poisson(p, source);
    u -= cast<float>(difference(p, 0));
    v -= cast<float>(difference(p, 1));
  });
  project.run(4);
  EXPECT_LT(max(abs(source)).get(), 1e-5);
}

TEST_F(Poisson, ProjectsAFlowWhoseDivergenceIsOnlyRounding) {
  SKIP_UNLESS_FULL();
  const double h = std::numbers::pi / 4;
  Field<Vec<float, 2>, 2> u(device(), {8, 8}, Boundary::periodic());
  Field<float, 2> p(device(), {8, 8}, Boundary::periodic());
  const Expr<float> x = cast<float>(p.index(0)) * h + 0.3, y = cast<float>(p.index(1)) * h + 0.1;
  u = {sin(x) * cos(y), -cos(x) * sin(y)};
  solve_poisson(p, divergence(u, h), h);
  EXPECT_LE(max(abs(p)).get(), 1e-6);
}

TEST_F(Poisson, IsAccurateInFloatWhereRoundingSwampsTheResidual) {
  SKIP_UNLESS_FULL();
  constexpr int n = 8192;
  Array<float> x(device(), n, Boundary::fixed(0));
  EXPECT_LE(solve_poisson(x, -2).get(), 12);
  Cells parabola;
  for (int i = 0; i < n; ++i) parabola.push_back((i + 1.0) * (n - i));
  EXPECT_LE(error_of(x.read(), parabola), 2e-6);
}

TEST_P(PoissonMethod, GivesTheResidualThatItReached) {
  SKIP_UNLESS_FULL();
  Array<float> x(device(), 8, Boundary::dirichlet(0));
  const Array<float> b = field_of<float>(device(), x.shape(), noise(8, 5));
  solve_poisson(x, b, 1, {.tolerance = 1e-20, .max_iterations = 2, .multigrid = GetParam()});
  EXPECT_TRUE(wait_throws(device(), "did not converge: the residual is", "after 2 iterations"));
  const auto iterations = solve_poisson(x, b, 1, {.tolerance = 1e-20, .multigrid = GetParam()});
  EXPECT_TRUE(wait_throws(device(), "did not converge: the residual is"));
  EXPECT_LE(iterations.get(), 20);
}

// Implicit steps of the heat equation, two at a time in every other step of the Program.
TEST_P(PoissonMethod, RunsAgainAndAgainInsideControl) {
  SKIP_UNLESS_FULL();
  HostProblem<1> problem{{6}, {1}, {{{Wall::dirichlet(1), Wall::mirror()}}}};
  problem.diagonal = Cells(6, 2);
  auto x = problem.make_field<double>(device());
  Scalar<int> solves(device(), 0);
  const auto heat = [&] {
    solve_poisson(x, -2 * x, 1, {.diagonal = 2, .multigrid = GetParam()});
    solves += 1;
    return solves % 2 == 0;
  };
  const Program step([&] { every(2, [&] { when(solves < 6, [&] { repeat_until(5, heat); }); }); });
  step.run(11);
  Cells expected(6);
  for (int k = 0; k < 6; ++k) {
    for (double& cell : expected) cell *= -2;
    expected = problem.solve(expected);
  }
  EXPECT_EQ(solves.get(), 6);
  EXPECT_LE(error_of(x.read(), expected), 1e-9);
}

TEST(PoissonInput, IsRefusedAtOnce) {
  Field<float, 2> x(device(), {4, 3}), other(device(), {3, 4});
  const auto refused = [&](const char* why, const PoissonOptions<float>& options = {}) {
    return throws_with([&] { solve_poisson(x, 1, 1, options); }, why, "uniform_test.cpp");
  };
  EXPECT_TRUE(refused("needs a boundary rule on the low face of axis 0"));
  x.set_boundary(Boundary::extrapolate(1));
  EXPECT_TRUE(refused("ill-posed with extrapolate(1)"));
  x.set_boundary(Boundary::robin(1, -2, 0));
  EXPECT_TRUE(refused("ill-posed with the Robin rule"));
  x.set_boundary(Boundary::fixed(0));
  EXPECT_TRUE(refused("tolerance", {-1}));
  EXPECT_TRUE(refused("tolerance", {NAN}));
  EXPECT_TRUE(refused("iterations", {.max_iterations = -1}));
  EXPECT_TRUE(refused("coefficient is an expression of", {.coefficient = other}));
  EXPECT_TRUE(refused("faces of 1 axes", {.faces = {1}}));
  EXPECT_TRUE(refused("5 x 3 faces across axis 0", {.faces = {x, x}}));
  EXPECT_TRUE(throws_with([&] { solve_poisson(x, other); }, "shapes differ"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(x, 1, 0); }, "a spacing is positive"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(x, 1, 1e-30); }, "float does not hold"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(x, 1, {1, 1, 1}); }, "3 spacings"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(x.view({0, 0}, {4, 3}, {2, 1}), 1); }, "steps"));
  x.set_boundary(1, Side::high, Boundary::periodic());
  EXPECT_TRUE(refused("periodic on one face only"));
  EXPECT_EQ(solve_poisson(x.view({1, 1}, {1, 2}), 1).get(), 0);
}

}  // namespace
}  // namespace heddle::test
