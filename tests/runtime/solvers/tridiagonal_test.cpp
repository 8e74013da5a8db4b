#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "runtime/algorithms/architectures.hpp"
#include "runtime/solvers/tridiagonal_ends.hpp"
#include "support/dense_solve.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

ON_EACH_ARCHITECTURE(Tridiagonal);

using Doubles = std::vector<double>;

/// A rule, and its ghost cell as the manual defines it.
struct LineEnd {
  Boundary rule;
  Doubles weights = {};  // from the face inwards
  double known = 0;
  double of_far_end = 0;
};

std::vector<std::pair<LineEnd, LineEnd>> line_ends() {
  const LineEnd none{Boundary::none()}, periodic{Boundary::periodic(), {}, 0, 1};
  const LineEnd nearest{Boundary::nearest(), {1}}, mirror{Boundary::mirror(), {1}};
  const LineEnd fixed{Boundary::fixed(3), {}, 3}, dirichlet{Boundary::dirichlet(-2), {-1}, -4};
  const LineEnd neumann{Boundary::neumann(5, 0.25), {1}, 1.25};
  const LineEnd robin{Boundary::robin(2, 3, 8), {0.5}, 2},
      parabola{Boundary::extrapolate(2), {3, -3, 1}};
  return {{periodic, periodic}, {dirichlet, neumann}, {none, fixed},       {nearest, mirror},
          {neumann, none},      {fixed, nearest},     {mirror, dirichlet}, {robin, parabola}};
}

/// Barely dominant, so that a joint's value reaches far, and not symmetric.
template <class T, int N>
struct RandomSystem {
  RandomSystem(const Device& device, const std::array<std::int64_t, N>& shape)
      : x(device, shape),
        lower(device, shape),
        diagonal(device, shape),
        upper(device, shape),
        b(device, shape) {
    std::mt19937 engine(11);
    const auto draw = [&](double low, double high) {
      return tabulate<T>(x.size(),
                         [&](int) { return std::uniform_real_distribution(low, high)(engine); });
    };
    const std::vector<T> below = draw(-1.5, -0.5), above = draw(-1.5, -0.5);
    lower.write(below);
    upper.write(above);
    diagonal.write(tabulate<T>(x.size(), [&](int i) { return 0.02 - below[i] - above[i]; }));
    b.write(draw(-1, 1));
  }

  void solve(int axis) { solve_tridiagonal(x, lower, diagonal, upper, b, axis); }

  double error_against_dense(int axis, const LineEnd& low, const LineEnd& high) const {
    const auto shape = x.shape();
    const std::int64_t n = shape[axis];
    const std::int64_t stride =
        std::reduce(shape.begin(), shape.begin() + axis, std::int64_t{1}, std::multiplies());
    const std::vector<T> got = x.read(), below = lower.read(), on = diagonal.read(),
                         above = upper.read(), right = b.read();
    double error = 0, largest = 0;
    for (std::int64_t first = 0; first < x.size(); ++first) {
      if (first / stride % n != 0) continue;
      std::vector<Doubles> rows(n, Doubles(n + 1));
      for (std::int64_t i = 0; i < n; ++i) {
        const std::int64_t cell = first + i * stride;
        rows[i][i] = on[cell];
        rows[i][n] = right[cell];
        if (i > 0) rows[i][i - 1] = below[cell];
        if (i + 1 < n) rows[i][i + 1] = above[cell];
      }
      const auto add = [&](const LineEnd& end, std::int64_t i, int inwards, double coefficient) {
        for (std::int64_t k = 0; k < std::ssize(end.weights); ++k)
          rows[i][i + k * inwards] += coefficient * end.weights[k];
        rows[i][n - 1 - i] += coefficient * end.of_far_end;
        rows[i][n] -= coefficient * end.known;
      };
      add(low, 0, 1, below[first]);
      add(high, n - 1, -1, above[first + (n - 1) * stride]);
      const Doubles expected = solve_dense(std::move(rows));
      for (std::int64_t i = 0; i < n; ++i) {
        error = std::max(error, std::abs(got[first + i * stride] - expected[i]));
        largest = std::max(largest, std::abs(expected[i]));
      }
    }
    return error / largest;
  }

  Field<T, N> x, lower, diagonal, upper, b;
};

template <class T>
constexpr double line_tolerance = 500 * std::numeric_limits<T>::epsilon();

/// Takes that pair of rules, and in a full run all that come before it too.
template <class T, int N>
void expect_dense_solution(const Device& device, const std::array<std::int64_t, N>& shape, int axis,
                           std::size_t pair) {
  RandomSystem<T, N> system(device, shape);
  const auto ends = line_ends();
  for (std::size_t k = is_full_run() ? 0 : pair; k <= pair; ++k) {
    system.x.set_boundary(axis, Side::low, ends[k].first.rule);
    system.x.set_boundary(axis, Side::high, ends[k].second.rule);
    system.solve(axis);
    EXPECT_LT(system.error_against_dense(axis, ends[k].first, ends[k].second), line_tolerance<T>)
        << ::testing::PrintToString(shape) << " along " << axis << " with rules " << k;
  }
}

TEST_P(Tridiagonal, AgreesWithADenseSolve) {
  expect_dense_solution<float, 2>(device, {37, 35}, 0, 5);
  expect_dense_solution<float, 3>(device, {9, 35, 3}, 1, 1);
  expect_dense_solution<float, 4>(device, {3, 2, 5, 3}, 2, GetParam() == Architecture::gpu ? 2 : 4);
  if (is_full_run()) expect_dense_solution<float, 4>(device, {3, 2, 5, 3}, 3, 3);
}

TEST_P(Tridiagonal, TakesRobinAndExtrapolatingRules) {
  expect_dense_solution<float, 2>(device, {9, 3}, 0, 7);
}

TEST_P(Tridiagonal, TakesLinesOfOneAndTwoCells) {
  expect_dense_solution<float, 2>(device, {1, 2}, 0, 0);
  expect_dense_solution<float, 2>(device, {1, 2}, 1, 0);
  expect_dense_solution<float, 1>(device, {1}, 0, 6);
}

TEST_P(Tridiagonal, TakesDouble) {
  SKIP_WITHOUT_DOUBLE();
  expect_dense_solution<double, 4>(device, {2, 1, 2, 7}, 3, 3);
}

TEST_P(Tridiagonal, AgreesWithADenseSolveAtEachChangeOfMethod) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_DOUBLE();
  for (const std::int64_t n : {3, 4, 16, 17, 257, 513})
    expect_dense_solution<double, 2>(device, {5, n}, 1, 1);
  for (const std::int64_t n : {3, 4, 9, 2049})
    expect_dense_solution<double, 2>(device, {n, 2}, 0, 1);
}

/// By shifted reads along x, relative to the solution.
template <class X, class L, class D, class U, class B>
double residual_along_x(const X& x, const L& lower, const D& diagonal, const U& upper, const B& b) {
  const auto largest = [](const std::vector<float>& cells) {
    return std::abs(std::ranges::max(cells, {}, [](float cell) { return std::abs(cell); }));
  };
  Field<float, 2> residual(x.device(), x.shape());
  residual = lower * x(-1, 0) + diagonal * x + upper * x(1, 0) - b;
  return largest(residual.read()) / largest(x.read());
}

TEST_P(Tridiagonal, SolvesLongLinesAndRepeatsBitForBit) {
  const int beyond_one_pass = GetParam() == Architecture::gpu ? 4099 : 35;
  RandomSystem<float, 2> s(device,
                           {is_full_run() && !on_oclgrind() ? 1'100'003 : beyond_one_pass, 2});
  s.x.set_boundary(Boundary::periodic());
  std::array<std::vector<float>, 2> results;
  for (auto& result : results) {
    s.solve(0);
    result = s.x.read();
  }
  EXPECT_LT(residual_along_x(s.x, s.lower, s.diagonal, s.upper, s.b), 2e-6);
  EXPECT_EQ(results[0], results[1]);
}

TEST_P(Tridiagonal, HasNoRacesOrStrayAccesses) {
  SKIP_UNLESS_FULL();
  const std::array<std::array<std::int64_t, 2>, 3> shapes{{{37, 21}, {4099, 3}, {531, 5}}};
  for (const auto& shape : shapes) {
    Field<float, 2> u(device, shape, Boundary::fixed(1)),
        crossed(device, {shape[1], shape[0]}, Boundary::periodic());
    Program step(
        [&] {
          solve_tridiagonal(u, -1, 3 + u, -1, u + 1, 0);
          solve_tridiagonal(crossed, -1, 3 + crossed, -1, crossed + 1, 1);
        },
        {.check_nan = true});
    step.run(2);
    EXPECT_NO_THROW(device.wait()) << shape[0];
  }
}

TEST(TridiagonalProgram, ReadsOldValuesAndTheRulesValuesAnewInEachStep) {
  const Device& device = test::device();
  Field<float, 2> u(device, {7, 5}, Boundary::mirror()), old(device, {7, 5}, Boundary::mirror());
  Scalar<float> wall(device, 2), rate(device, 0.5);
  Array<float> flux(device, counting<float>(5));
  u.set_boundary(0, Side::low, Boundary::dirichlet(wall));
  u.set_boundary(0, Side::high, Boundary::neumann(flux, 0.5));
  u.write(scattered<float>(35, -3, 3));
  Program step([&] {
    old = u;
    solve_tridiagonal(u, -rate, 3 + u * u, -1, u + u(0, 1), 0);
  });
  for (int round = 0; round < 2; ++round) {
    step.run();
    EXPECT_LT(residual_along_x(u, -rate, 3 + old * old, -1, old + old(0, 1)), 1e-5);
    wall = -7;
    rate = 1;
    flux.write(counting<float>(5, -9));
  }
  u.set_boundary(1, Side::low, Boundary::mirror());
  step.run();
  u.set_boundary(0, Side::low, Boundary::fixed(1));
  EXPECT_TRUE(throws_with([&] { step.run(); }, "must be made again", "solves along axis 0"));
}

TEST(TridiagonalView, MeetsTheCellsAroundItAndThenTheParentsRules) {
  Field<float, 2> u(device(), {10, 4});
  Array<float> wall(device(), counting<float>(4, 1));
  const std::vector<float> before = scattered<float>(40, 1, 9);
  const auto expect_solved = [&](std::int64_t low, std::int64_t high, std::int64_t step) {
    u.write(before);
    auto x = u.view({low, 1}, {high, 4}, {step, 2});
    const std::vector<float> own = x.read();
    solve_tridiagonal(x, -1, 4, -2, 1, 0);
    EXPECT_LT(residual_along_x(x, -1, 4, -2, 1), 1e-6) << low << " to " << high;
    x.write(own);
    EXPECT_EQ(u.read(), before);
  };
  u.set_boundary(0, Side::low, Boundary::dirichlet(wall));
  u.set_boundary(0, Side::high, Boundary::neumann(2, 0.5));
  expect_solved(0, 6, 1);
  if (!is_full_run()) return;
  expect_solved(1, 10, 2);
  u.set_boundary(Boundary::periodic());
  expect_solved(0, 4, 1);
  expect_solved(1, 10, 2);
}

TEST(TridiagonalGhosts, MayReachFarIntoTheLine) {
  namespace solver = detail::algorithms::tridiagonal;
  using detail::algorithms::Memory;
  using detail::algorithms::Values;
  RandomSystem<float, 2> s(device(), {3, 6});
  const auto column = [](const Field<float, 2>& field) {
    return solver::Column{
        [&](const Values& cell) { return Memory(detail::Inside::handle(field)).load(cell); }};
  };
  const solver::Lines lines{detail::Inside::handle(s.x),
                            1,
                            {column(s.lower), column(s.diagonal), column(s.upper), column(s.b)},
                            {},
                            true,
                            {}};
  solver::solve_between(lines, {true, {{0, 1}, {1, -0.75}, {2, 0.25}}, {}},
                        {true, {{5, -1}}, [](const Values&) { return 2.0f; }});
  EXPECT_LT(s.error_against_dense(1, {{}, {1, -0.75, 0.25}}, {{}, {-1}, 2}), line_tolerance<float>);
}

TEST(TridiagonalOperands, BeyondAFaceWithNoRuleMayBeAnything) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  Array<float> x(device(), 3), lower(device(), std::vector<float>{nan, 1, 1}),
      upper(device(), std::vector<float>{1, 1, infinity});
  solve_tridiagonal(x, lower, 2, upper, 4, 0);
  EXPECT_THAT(x.read(), ::testing::Pointwise(::testing::FloatNear(1e-6F), {2.0F, 0.0F, 2.0F}));
}

TEST(TridiagonalOperands, OfHalfAreComputedInFloat) {
  Array<half> x(device(), 5, Boundary::fixed(3000));
  Scalar<float> b(device(), 3000);
  const auto solve = [&] { solve_tridiagonal(x, -100, 201, -100, b, 0); };
  solve();
  for (const half value : x.read()) EXPECT_EQ(static_cast<float>(value), 3000);
  b = 1e7;
  solve();
  EXPECT_TRUE(throws_with([&] { x.read(); }, "not finite"));
}

TEST_P(Tridiagonal, ReportsAZeroPivotAndAResultThatIsNotFinite) {
  Array<float> x(device, 19), diagonal(device, 19);
  Program solve([&] { solve_tridiagonal(x, 0, diagonal, 0, 1e30, 0); }, {.unchecked = true});
  const std::string line = "tridiagonal_test.cpp:" + std::to_string(__LINE__ - 1);
  const auto solve_with = [&](int place, float value) {
    diagonal.write(tabulate<float>(19, [&](int i) { return i == place ? value : 1; }));
    solve.run();
    device.wait();
  };
  for (int place = 0; place < 19; ++place)
    EXPECT_TRUE(throws_with([&] { solve_with(place, 0); }, "zero pivot", line)) << place;
  EXPECT_TRUE(throws_with([&] { solve_with(5, 1e-30F); }, "not finite", line));
  EXPECT_TRUE(throws_with([&] { solve_with(5, infinity - infinity); }, "not finite", line));
  solve_with(0, 1);
}

TEST(TridiagonalErrors, ASecondDifferenceThatLeavesAConstantOpenIsSingular) {
  Array<float> x(device(), 11, Boundary::periodic());
  solve_tridiagonal(x, 0.1, -0.2, 0.1, 1, 0);
  EXPECT_TRUE(throws_with([&] { x.read(); }, "singular"));
}

TEST(TridiagonalErrors, NameTheCauseAndTheLine) {
  Field<float, 2> x(device(), {4, 3}), other(device(), {3, 4}), empty(device(), {0, 3});
  const char* file = "tridiagonal_test.cpp";
  for (const int axis : {-1, 2})
    EXPECT_TRUE(throws_with([&] { solve_tridiagonal(x, 1, 4, 1, 0, axis); }, "no axis", file));
  EXPECT_TRUE(throws_with([&] { solve_tridiagonal(x, 1, 4, other, 0, 0); }, "shapes differ",
                          "upper", file));
  const auto inside = [&] {
    for_each(1, [&](const Index&) { solve_tridiagonal(x, 1, 4, 1, 0, 0); });
  };
  EXPECT_TRUE(throws_with(inside, "inside a for_each", file));
  x.set_boundary(1, Side::high, Boundary::periodic());
  EXPECT_TRUE(throws_with([&] { solve_tridiagonal(x, 1, 4, 1, 0, 1); }, "one face only", file));
  solve_tridiagonal(empty, 1, 4, 1, 0, 0);
}

}  // namespace
}  // namespace heddle::test
