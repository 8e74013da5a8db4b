#include "runtime/adjoint/solved_steps.hpp"

#include <gmock/gmock.h>

#include "runtime/algorithms/architectures.hpp"
#include "support/dense_solve.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Real = Expr<double>;

class SolveDerivatives : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_DOUBLE();
    SKIP_ON_OCLGRIND();
  }
};

class MoreSolveDerivatives : public SolveDerivatives {
 protected:
  void SetUp() override {
    SKIP_UNLESS_FULL();
    SolveDerivatives::SetUp();
  }
  Laboratory lab{device()};
};

// With A x = b and Aᵀ y = weight, the loss changes by y (db - dA x).
TEST_F(SolveDerivatives, AgreeWithADenseSolveOfTheTranspose) {
  constexpr int n = 9;
  const auto mass = tabulate<double>(n, [](int i) { return 4 + std::sin(i); }),
             load = tabulate<double>(n, [](int i) { return std::cos(i * i); });
  std::vector rows(n, std::vector<double>(n + 1)), columns = rows;
  for (int i = 0; i < n; ++i) {
    rows[i][i] = columns[i][i] = mass[i];
    if (i > 0) rows[i][i - 1] = columns[i - 1][i] = -3;
    if (i < n - 1) rows[i][i + 1] = columns[i + 1][i] = 0.5;
    rows[i][n] = load[i] + (i == 0 ? 3 * 2 : i == n - 1 ? -0.5 * 2 : 0);
    columns[i][n] = i;
  }
  const std::vector<double> exact = solve_dense(rows), y = solve_dense(columns);

  Scalar<double> wall(device(), 2), d_wall(device());
  Array<double> x(device(), n, Boundary::fixed(wall)), m(device(), mass), b(device(), load);
  Array<double> d_x(device(), n), d_m(device(), n), d_b(device(), n);
  const Program step([&] {
    solve_linear(
        x, [&](const Real& v) { return m * v - 3 * v(-1) + 0.5 * v(1); }, b);
  });
  Adjoint(step, [&] { return sum(x * cast<double>(x.index(0))); },
          {{x, d_x}, {m, d_m}, {b, d_b}, {wall, d_wall}})
      .run(1);
  EXPECT_THAT(d_b.read(), testing::Pointwise(testing::DoubleNear(1e-8), y));
  EXPECT_THAT(d_m.read(),
              testing::Pointwise(testing::DoubleNear(1e-8),
                                 tabulate<double>(n, [&](int i) { return -y[i] * exact[i]; })));
  EXPECT_NEAR(d_wall.get(), 3 * y[0] - 0.5 * y[n - 1], 1e-8);
  EXPECT_THAT(d_x.read(), testing::Each(0)) << "the first guess does not count";
}

TEST_F(SolveDerivatives, OfSparseProductsInAGpusSlices) {
  check_sparse_products(device_like(Architecture::gpu));
}

TEST_F(MoreSolveDerivatives, OfImplicitTransport) { check_implicit_transport(device()); }

TEST_F(MoreSolveDerivatives, OfASparseSystem) { check_sparse_solve(device()); }

TEST_F(MoreSolveDerivatives, ByTheEntriesOfAMatrixThatIsHeldInFields) {
  auto &x = lab.array(8), &entries = lab.array(16);
  Array<int> columns(device(), tabulate<int>(16, [](int k) { return k * k % 8; }));
  lab.check(
      [&] {
        const auto apply = [&](const Real& v) {
          const Index first = 2 * x.index(0);
          Array<double> stored(device(), 8);
          stored = v;
          return Real(5 * v + entries[first] * stored[columns[first]] +
                      entries[first + 1] * stored[columns[first + 1]]);
        };
        solve_linear(x, apply, x, tight);
      },
      1, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, OnAViewOfVectors) {
  Array<Vec<double, 2>> u(device(), 9);
  auto &a = lab.array(9), &b = lab.array(9);
  auto& turn = lab.scalar();
  lab.check(
      [&] {
        u = vec(a, b);
        solve_linear(
            u.interior(), [&](auto v) { return v - laplacian(v) + turn * vec(v[1], -v[0]); },
            u.interior(), tight);
        a = Expr(u)[0] * Expr(u)[1];
        b = Expr(u)[1];
      },
      2, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, BetweenTheWallsOfAStretchedGridWithAPreconditionerThatSolves) {
  const Domain box(Axis::stretched({0, 0.5, 1.2, 2, 3, 3.5}), Axis(4, 0, 3).periodic());
  auto& wall = lab.scalar();
  auto& u = lab.make<Field<double, 2>>(box.faces(0));
  u.set_boundary(Boundary::dirichlet(wall));
  Field<double, 2> z(device(), box.faces(0), Boundary::dirichlet(0));
  const auto along_lines = [&](const Real& r) {
    solve_tridiagonal(z, -wall, 1 + 3 * wall, -0.5 * wall, r, 0);
    return Real(z);
  };
  lab.check(
      [&] {
        solve_linear(
            u, [&](const Real& v) { return v - wall * laplacian(v); }, u * u, tight, along_lines);
      },
      2, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, OfAnOperatorThatSolves) {
  auto &x = lab.array(7), &k = lab.array(7);
  Array<double> z(device(), 7, Boundary::dirichlet(0));
  const auto apply = [&](const Real& v) {
    solve_tridiagonal(z, -k, 4 + k, -1, v, 0);
    return Real(v + k * z);
  };
  lab.check([&] { solve_linear(x, apply, sin(x), tight); }, 2, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, OfAnOperatorOverItemsInEverySecondStep) {
  auto &x = lab.array(7), &k = lab.array(7);
  Array<double> given(device(), 7), product(device(), 7);
  const auto apply = [&](const Real& v) {
    given = v;
    for_each(7, [&](const Index& i) { product[i] = 4 * given[i] + k[i] * given[(3 * i + 1) % 7]; });
    return Real(product + 0.1 * sum(k * v));
  };
  lab.check(
      [&] {
        const Real load = sin(x) * k;
        every(2, [&] { solve_linear(x, apply, load, tight); });
        x += 0.1 * x * x;
      },
      3, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, TransposeAPreconditionerThatSolvesPoissonsEquation) {
  auto& x = lab.field<2>({24, 20}, Boundary::dirichlet(0));
  auto& speed = lab.scalar();
  Field<double, 2> z(device(), {24, 20}, Boundary::dirichlet(0));
  const auto apply = [&](const Real& v) { return laplacian(v) - 0.01 * speed * (v(1, 0) - v); };
  const auto precondition = [&](const Real& r) {
    solve_poisson(z, r);
    return Real(z);
  };
  lab.check(
      [&] {
        solve_linear(x, apply, 0.01 * x, {.tolerance = 1e-12, .max_iterations = 6}, precondition);
      },
      1, {}, 1e-9);
}

// Without the transpose of the exact inverse, two iterations would be far too few.
TEST_F(MoreSolveDerivatives, TransposeAPreconditionerThatRunsAProgram) {
  auto& x = lab.array(200, Boundary::fixed(0));
  Array<double> given(device(), 200), z(device(), 200, Boundary::fixed(0));
  const Program invert([&] { solve_tridiagonal(z, -3, 4.1, -1, given, 0); });
  const auto precondition = [&](const Real& r) {
    given = r;
    invert.run();
    return Real(z);
  };
  lab.check(
      [&] {
        solve_linear(
            x, [](const Real& v) { return 4.1 * v - 3 * v(-1) - v(1); }, x * x,
            {.tolerance = 1e-12, .max_iterations = 2}, precondition);
      },
      1, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, DoWithoutAPreconditionerThatIsNotLinear) {
  auto& x = lab.array(8, Boundary::mirror());
  lab.check(
      [&] {
        solve_linear(
            x, [](const Real& v) { return v - laplacian(v); }, x * x,
            {.tolerance = 1e-13, .conjugate_gradients = true},
            [](const Real& r) { return r / (1e-30 + max(abs(r))); });
      },
      1, {}, 1e-9);
}

TEST_F(MoreSolveDerivatives, HaveTheSameBitsWithCheckpointsInFloat) {
  Array<float> x(device(), 500, Boundary::mirror()), k(device(), 500), d_k(device(), 500);
  k = 1;
  Program step([&] {
    solve_linear(
        x, [&](auto v) { return v + k * (v - v(-1)) - laplacian(v); }, x);
  });
  const auto gradient = [&](const auto& adjoint) {
    x = sin(0.1F * cast<float>(x.index(0)));
    adjoint.run(40);
    return d_k.read();
  };
  const auto loss = [&] { return sum(x * x); };
  const Adjoint roomy(step, loss, {{k, d_k}});
  const std::vector<float> expected = gradient(roomy);
  const std::string report = roomy.report();
  const std::int64_t all = std::stoll(report.substr(report.find("took ") + 5));
  const Adjoint tight_for_room(step, loss, {{k, d_k}}, {.memory_bytes = all - 20 * 2000});
  EXPECT_EQ(gradient(tight_for_room), expected);
  EXPECT_THAT(tight_for_room.report(), testing::Not(testing::HasSubstr("repeated 0 steps")));
  EXPECT_GT(max(abs(d_k)).get(), 0.01);
}

TEST_F(MoreSolveDerivatives, ThrowIfTheLossDependsOnWhatASingularSystemLeavesOpen) {
  Array<double> x(device(), 8, Boundary::mirror()), b(device(), 8), d_b(device(), 8);
  const Program step([&] {
    solve_linear(
        x, [](const Real& v) { return laplacian(v); }, b);
  });
  Adjoint(step, [&] { return sum(x); }, {{b, d_b}}).run(1);
  EXPECT_TRUE(wait_throws(device(), "the derivative of solve_linear did not converge",
                          "linear_solves_test.cpp:"));
}

TEST_F(SolveDerivatives, AreRefusedWhereTheOperatorHasNone) {
  Array<double> x(device(), 8), b(device(), 8), z(device(), 8), d_b(device(), 8);
  const Program twice([&] { z *= 2; });
  const auto is_refused = [&](const std::function<Real(const Real&)>& apply, const char* why) {
    const Program step([&] { solve_linear(x, apply, b); });
    return throws_with(
        [&] {
          Adjoint(step, [&] { return sum(x * z); }, {{b, d_b}});
        },
        "has none", why, "linear_solves_test.cpp:");
  };
  EXPECT_TRUE(is_refused(
      [](const Real& v) { return bit_cast<double>(bit_cast<std::int64_t>(v) ^ 1); }, "bit_cast"));
  EXPECT_TRUE(is_refused(
      [&](const Real& v) {
        z = v;
        twice.run();
        return Real(z);
      },
      "runs a Program"));
  EXPECT_TRUE(is_refused(
      [&](const Real& v) {
        z += v;
        return v;
      },
      "leave behind"));
}

}  // namespace
}  // namespace heddle::test
