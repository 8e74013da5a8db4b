#include <gmock/gmock.h>

#include <cmath>
#include <heddle/heddle.hpp>

#include "support/dense_solve.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::FloatNear;
using testing::Pointwise;

/// `shift * x - diffusion * laplacian(x) + speed * (central differences) = b`, between a Dirichlet
/// and a Neumann face, and periodic along y. One Program serves all coefficients.
class Transport : public testing::Test {
 protected:
  static constexpr int nx = 10, ny = 7, cells = nx * ny;
  struct Terms {
    double shift, diffusion, speed;
  };

  void SetUp() override {
    SKIP_WITHOUT_DOUBLE();
    SKIP_ON_OCLGRIND();
    on = std::make_unique<OnDevice>();
  }

  std::int64_t solve(const Terms& terms) {
    on->shift = terms.shift;
    on->diffusion = terms.diffusion;
    on->speed = terms.speed;
    on->wall = wall;
    on->b.write(b);
    on->solve.run();
    return on->iterations.get();
  }

  std::vector<double> expected(const Terms& terms) const {
    std::vector rows(cells, std::vector<double>(cells + 1));
    for (int i = 0; i < cells; ++i) {
      std::vector<double>& row = rows[i];
      const int x = i % nx;
      const double behind = -terms.diffusion - terms.speed, ahead = -terms.diffusion + terms.speed;
      row[cells] = b[i];
      row[i] = terms.shift + 4 * terms.diffusion;
      row[(i + cells - nx) % cells] += behind;
      row[(i + nx) % cells] += ahead;
      row[x > 0 ? i - 1 : i] += x > 0 ? behind : -behind;
      row[x < nx - 1 ? i + 1 : i] += ahead;
      if (x == 0) row[cells] -= behind * 2 * wall;
      if (x == nx - 1) row[cells] -= ahead * slope;
    }
    return solve_dense(rows);
  }

  struct OnDevice {
    OnDevice() {
      x.set_boundary(0, Side::low, Boundary::dirichlet(wall));
      x.set_boundary(0, Side::high, Boundary::neumann(slope));
    }

    Field<double, 2> x{device(), {nx, ny}, Boundary::periodic()}, b{device(), {nx, ny}};
    Scalar<double> shift{device()}, diffusion{device()}, speed{device()}, wall{device()},
        slope{device(), 0.5}, offset{device()};
    Scalar<std::int64_t> iterations{device()};
    Program solve{[this] {
                    const auto apply = [&](auto v) {
                      return shift * v - diffusion * laplacian(v) + offset +
                             speed * (v(1, 0) - v(-1, 0) + v(0, 1) - v(0, -1));
                    };
                    iterations = solve_linear(x, apply, b);
                  },
                  {.unchecked = true}};
  };

  std::unique_ptr<OnDevice> on;
  std::vector<double> b = tabulate<double>(cells, [](int i) { return std::sin(i * i); });
  double wall = 2, slope = 0.5;
};

TEST_F(Transport, AgreesWithADenseSolveForAnyKindOfOperator) {
  const Terms diffusion{0, 1, 0}, convection{0, 1, 5}, upwind{0, 1, 1}, skew{0.1, 0, 1},
      indefinite{-2.1, 1, 0}, identity{1, 0, 0};
  for (const Terms& terms : {diffusion, convection, upwind, skew, indefinite, identity}) {
    on->x = 0;
    EXPECT_GT(solve(terms), 0);
    EXPECT_THAT(on->x.read(), Pointwise(DoubleNear(1e-7), expected(terms)));
    EXPECT_EQ(solve(terms), 0) << "it starts from x";
  }
}

TEST_F(Transport, TakesItsRightSideFromTheBoundaryAlone) {
  b.assign(cells, 0);
  solve({0, 1, 1});
  EXPECT_THAT(on->x.read(), Pointwise(DoubleNear(1e-8), expected({0, 1, 1})));
  on->slope = wall = 0;
  EXPECT_EQ(solve({0, 1, 1}), 0);
  EXPECT_THAT(on->x.read(), Each(0));
}

TEST_F(Transport, ThrowsAndKeepsXIfItCannotConverge) {
  on->x = 3;
  EXPECT_TRUE(throws_with(
      [&] {
        solve({0, 0, 0});
      },
      "did not converge", "residual is 1,", "stalls", "solve_linear_test.cpp"));
  on->offset = 0.25;
  EXPECT_TRUE(throws_with([&] { solve({1, 1, 0}); }, "not linear", "0.25"));
  on->offset = 0;
  b[17] = NAN;
  EXPECT_TRUE(throws_with([&] { solve({1, 1, 0}); }, "NaN"));
  EXPECT_THAT(on->x.read(), Each(3));

  b[17] = 0;
  solve({1, 1, 0});
  EXPECT_THAT(on->x.read(), Pointwise(DoubleNear(1e-8), expected({1, 1, 0})));
}

TEST_F(Transport, FollowsALaterRuleAndTellsWhetherASingularSystemHasASolution) {
  solve({0, 1, 0});
  on->x.set_boundary(0, Side::low, Boundary::neumann(-0.5));
  b.assign(cells, 0);
  solve({0, 1, 0});
  const std::vector<double> x = on->x.read();
  const auto line = tabulate<double>(cells, [&](int i) { return x[0] + 0.5 * (i % nx); });
  EXPECT_THAT(x, Pointwise(DoubleNear(1e-8), line));
  b[0] = 0.01;
  EXPECT_TRUE(throws_with([&] { solve({0, 1, 0}); }, "did not converge", "singular"));
}

/// Its parameter says whether to use conjugate gradients.
class SingularSystem : public testing::TestWithParam<bool> {};

TEST_P(SingularSystem, WithASmallMeanIsAnErrorAndNotAHugeSolution) {
  SKIP_UNLESS_FULL();
  Field<float, 2> x(device(), {16, 16}, Boundary::mirror()), b(device(), {16, 16});
  x.set_boundary(1, Side::low, Boundary::periodic());
  x.set_boundary(1, Side::high, Boundary::periodic());
  Scalar<float> speed(device());
  const auto apply = [&](const Expr<float>& v) {
    return laplacian(v) + speed * (v(0, 1) - v(0, -1));
  };
  const Program solve([&] { solve_linear(x, apply, b, {.conjugate_gradients = GetParam()}); });
  for (int seed = 1; seed < (GetParam() ? 6 : 24); ++seed) {
    for (const float mean : {0.0F, 3e-6F, 1e-5F, 3e-5F, 1e-4F, 1e-3F}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", mean " << mean);
      speed = GetParam() ? 0 : seed % 3;
      b.write(tabulate<float>(
          256, [&](int i) { return std::sin(static_cast<float>(i * i * seed % 1009)); }));
      b += mean - sum(b) / 256;
      x = 0;
      solve.run();
      // Between those, the mean is within some roundings of the operator.
      if (wait_throws(device(), "did not converge", "singular")) {
        EXPECT_GT(mean, 0);
        continue;
      }
      EXPECT_LT(mean, 1e-4);
      EXPECT_LT(std::sqrt(sum(pow(apply(x) - b, 2)).get() / 256), 4e-5);
      EXPECT_LT(max(abs(x)).get(), 100);
    }
  }
}
INSTANTIATE_TEST_SUITE_P(, SingularSystem, testing::Bool());

// Their solutions are large, and at right angles to their right sides, as a runaway's would be.
TEST(SolveLinear, BearsSkewAndAdvectiveSystemsInFloat) {
  SKIP_UNLESS_FULL();
  constexpr int n = 36;
  Array<Vec<float, 2>> x(device(), n, Boundary::fixed(0)), exact = x.clone();
  Scalar<float> turn(device()), speed(device()), diffusion(device());
  const auto apply = [&](const Expr<Vec<float, 2>>& v) {
    const auto bend = laplacian(v);
    return turn * vec(bend[1], -bend[0]) + speed * (v(1) - v(-1)) - diffusion * bend;
  };
  const Program solve([&] {
    x = 0 * exact;
    solve_linear(x, apply, apply(exact));
  });
  const auto arch = [&](float waves) {
    return sin(waves * 3.14159F / (n + 1) * cast<float>(x.index(0) + 1));
  };
  for (const auto& [t, s, d] : {std::array{1.F, 0.F, 0.F},
                                {0, 1, 0},
                                {0, 1, 0.01},
                                {0, 1, 1},
                                {0, 0.01, 1},
                                {1, 0, 0.01}}) {
    for (const float ripple : {0.0F, 1e-3F, 1.0F}) {
      turn = t;
      speed = s;
      diffusion = d;
      exact = vec(arch(1) + ripple * arch(77), arch(2));
      solve.run();
      EXPECT_FALSE(wait_throws(device(), "")) << t << ' ' << s << ' ' << d << ' ' << ripple;
      EXPECT_LT(max(norm(x - exact)).get(), 2e-3) << t << ' ' << s << ' ' << d << ' ' << ripple;
    }
  }
}

/// A chain of springs whose stiffness varies a thousandfold, with a spring to the ground at each.
SparseMatrix<float> springs(int n, std::vector<std::vector<double>>& dense) {
  const auto stiffness = [](int i) { return std::exp2(static_cast<float>(i * 7 % 11)); };
  std::vector<int> starts{0}, columns;
  std::vector<float> values;
  dense.assign(n, std::vector<double>(n + 1));
  for (int i = 0; i < n; ++i) {
    const auto add = [&](int column, float value) {
      columns.push_back(column);
      values.push_back(value);
      dense[i][column] += value;
    };
    add(i, stiffness(i) + stiffness(i + 1) + 64);
    if (i > 0) add(i - 1, -stiffness(i));
    if (i < n - 1) add(i + 1, -stiffness(i + 1));
    starts.push_back(static_cast<int>(columns.size()));
  }
  return {device(), n, n, starts, columns, values};
}

TEST(ConjugateGradients, SolveASparseSystemOfEitherSignAndAnyScaleInFloat) {
  SKIP_ON_OCLGRIND();
  constexpr int n = 40;
  std::vector<std::vector<double>> dense;
  const SparseMatrix<float> a = springs(n, dense);
  const auto load = tabulate<float>(n, [](int i) { return 100 * std::cos(i); });
  for (int i = 0; i < n; ++i) dense[i][n] = load[i];
  const std::vector<double> exact = solve_dense(dense);

  Array<float> x(device(), n), b(device(), load);
  Scalar<float> of_a(device()), of_b(device());
  Scalar<std::int64_t> iterations(device());
  const Program solve([&] {
    x = 0;
    iterations = solve_linear(
        x, [&](auto v) { return of_a * (a * v); }, of_b * b, {.conjugate_gradients = true},
        [&](auto r) { return r / (of_a * a.diagonal()); });
  });
  for (const auto& [left, right] :
       {std::pair{1.0, 1.0}, {-1, 1}, {1e25, 1e35}, {1e-25, 1e-30}, {1e-15, 1e15}}) {
    of_a = left;
    of_b = right;
    solve.run();
    EXPECT_LT(iterations.get(), 2 * n);
    const std::vector<float> found = x.read();
    EXPECT_THAT(tabulate<double>(n, [&](int i) { return found[i] * left / right; }),
                Pointwise(DoubleNear(1e-5), exact));
  }
}

TEST(SolveLinear, RunsAtOnceOnAViewOfVectorsWhoseRightSideIsItself) {
  SKIP_UNLESS_FULL();
  using Pair = Vec<float, 2>;
  constexpr int n = 12;
  Array<Pair> u(device(), n + 2), exact(device(), n + 2);
  const Expr<float> at = cast<float>(u.index(0));
  const auto apply = [](auto v) { return v - laplacian(v) + vec(v[1], -v[0]); };
  exact = vec(sin(at), 1 + 0.1 * at);
  u = exact;
  u.interior() = apply(Expr(exact.interior()));
  solve_linear(u.interior(), apply, u.interior());
  EXPECT_LT(max(norm(u - exact)).get(), 1e-5);
}

TEST(SolveLinear, HoldsTheWallsOfAStaggeredFieldOnAStretchedGrid) {
  SKIP_ON_OCLGRIND();
  const Domain box(Axis::stretched({0, 0.1, 0.25, 0.5, 0.7, 0.9, 1}), Axis(5, 0, 1));
  Field<float, 2> u(device(), box.faces(0), Boundary::mirror());
  u.set_boundary(0, Side::low, Boundary::dirichlet(1));
  u.set_boundary(0, Side::high, Boundary::dirichlet(3));
  const auto line = [&] { return 1 + 2 * position(u, 0); };
  const auto apply = [](auto v) { return v - 0.1 * laplacian(v); };
  solve_linear(u, apply, line());
  EXPECT_LT(max(abs(u - line())).get(), 1e-5);

  Field<float, 2> elsewhere(device(), Domain(Axis(7, 0, 1), Axis(5, 0, 1)).cells());
  EXPECT_TRUE(throws_with([&] { solve_linear(u, apply, elsewhere); }, "domains differ"));
}

TEST(SolveLinear, StopsAtItsToleranceOrItsLastIteration) {
  SKIP_UNLESS_FULL();
  Field<float, 4> x(device(), {6, 5, 4, 3}, Boundary::dirichlet(0));
  const auto solve = [&](double tolerance, int most) {
    x = 0;
    return solve_linear(x, [](auto v) { return laplacian(v); }, 1, {tolerance, most, true}).get();
  };
  const std::int64_t iterations = solve(1e-2, 100);
  const float reached = std::sqrt(sum(pow(laplacian(x) - 1, 2)).get() / 360);
  EXPECT_THAT(reached, testing::AllOf(testing::Lt(1e-2), testing::Gt(1e-3)));
  EXPECT_TRUE(
      throws_with([&] { solve(1e-2, static_cast<int>(iterations) - 1); }, "max_iterations"));
  EXPECT_TRUE(throws_with([&] { solve(1e-12, 0); }, "1e-12", "rounding"));
}

TEST(SolveLinear, BearsAnIllConditionedSystemInFloat) {
  SKIP_UNLESS_FULL();
  constexpr int n = 1000;
  Array<float> x(device(), n, Boundary::fixed(0));
  solve_linear(
      x, [](auto v) { return -laplacian(v); }, 2);
  EXPECT_THAT(x.read(), Pointwise(FloatNear(250),
                                  tabulate<float>(n, [](int i) { return (i + 1) * (n - i); })));
}

TEST(SolveLinear, TakesAPreconditionerThatSolves) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_DOUBLE();
  Field<double, 2> x(device(), {40, 6}, Boundary::dirichlet(1)),
      z(device(), {40, 6}, Boundary::dirichlet(0));
  const auto apply = [](auto v) { return laplacian(v, {1, 10}) - 0.1 * (v(1, 0) - v(-1, 0)); };
  const auto along_lines = [&](auto r) {
    solve_tridiagonal(z, 1.1, -2.02, 0.9, r, 0);
    return Expr(z);
  };
  const auto roughly = [&](auto r) {
    z = 0;
    solve_linear(z, apply, r, {.tolerance = 0.1});
    return Expr(z);
  };
  const auto iterations_with = [&](const auto&... precondition) {
    x = 0;
    const std::int64_t iterations = solve_linear(x, apply, 0, {}, precondition...).get();
    EXPECT_THAT(x.read(), Each(DoubleNear(1, 1e-7)));
    return iterations;
  };
  const std::int64_t plain = iterations_with();
  EXPECT_LT(iterations_with(along_lines), plain / 3);
  EXPECT_LT(iterations_with(roughly), plain / 3);
}

TEST(SolveLinear, TakesNoIterationsForNoCells) {
  Array<float> x(device(), 0);
  EXPECT_EQ(solve_linear(
                x, [](auto v) { return v; }, 1)
                .get(),
            0);
}

TEST(SolveLinear, RefusesWhatMakesNoSystem) {
  const Device offline = Device::offline();
  Array<float> x(offline, 4), other(offline, 5);
  Array<half> narrow(offline, 4);
  const auto same = [](auto v) { return v; };
  EXPECT_TRUE(throws_with([&] { solve_linear(x, same, other); }, "b is an expression", "(5)"));
  EXPECT_TRUE(throws_with(
      [&] {
        solve_linear(
            x, [&](auto) { return 2 * other; }, 1);
      },
      "apply gives an expression", "(5)"));
  EXPECT_TRUE(throws_with([&] { solve_linear(narrow, same, 1); }, "float", "half"));
  EXPECT_TRUE(throws_with([&] { solve_linear(x, same, 1, {.tolerance = -1}); }, "tolerance"));
  EXPECT_TRUE(throws_with([&] { solve_linear(x, same, 1, {.tolerance = NAN}); }, "tolerance"));
  EXPECT_TRUE(throws_with([&] { solve_linear(x, same, 1, {0, -1}); }, "max_iterations"));
  x.set_boundary(Boundary::neumann(x * x));
  const std::string line = next_line();
  EXPECT_TRUE(throws_with([&] { solve_linear(x, same, 1); }, "boundary value that reads", line));
}

}  // namespace
}  // namespace heddle::test
