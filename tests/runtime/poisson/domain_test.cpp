#include <gtest/gtest.h>
#include <numbers>

#include "fixture.hpp"
#include "host_problem.hpp"
#include "support/failures.hpp"

namespace heddle::test {
namespace {

/// From 0 to 1. The cells in the middle are five times as wide as those at the ends.
Axis clustered(int cells) {
  std::vector<double> faces;
  for (int i = 0; i <= cells; ++i)
    faces.push_back((1 + std::tanh(1.5 * (2.0 * i / cells - 1)) / std::tanh(1.5)) / 2);
  return Axis::stretched(faces);
}

template <class F>
void fill_with_noise(F& field, unsigned seed) {
  const Cells cells = noise(field.size(), seed);
  field.write(decltype(field.read())(cells.begin(), cells.end()));
}

class PoissonInADomain : public EitherMethod {};
INSTANTIATE_TEST_SUITE_P(, PoissonInADomain, testing::Bool(), method_name);

TEST_P(PoissonInADomain, ProjectsAFlowExactly) {
  if (GetParam()) {
    SKIP_UNLESS_FULL();
  }
  const Domain box(clustered(13), Axis(6, 0, 0.5).periodic());
  Field<double, 2> u(device(), box.faces(0), Boundary::dirichlet(0)), v(device(), box.faces(1));
  Field<double, 2> p(device(), box.cells(), Boundary::mirror());
  const auto outflow = [&] { return difference(u, 0) + difference(v, 1); };
  Scalar<std::int64_t> iterations(device());
  const Program project([&] {
    iterations = solve_poisson(p, outflow(), {}, {.multigrid = GetParam()});
    u -= difference(p, 0);
    v -= difference(p, 1);
  });
  for (const unsigned seed : {1, 3}) {
    fill_with_noise(u, seed);
    fill_with_noise(v, seed + 1);
    const double before = max(abs(outflow())).get();
    project.run();
    EXPECT_LE(max(abs(outflow())).get(), 1e-9 * before);
    EXPECT_LE(iterations.get(), GetParam() ? 25 : 1);
    EXPECT_NEAR(sum(p * cell_width(p, 0)).get(), 0, 1e-14);
  }
}

TEST_P(PoissonInADomain, InvertsTheLaplacianUnderEveryRule) {
  SKIP_UNLESS_FULL();
  const Domain box(clustered(9), Axis::stretched({0, 0.1, 0.3, 0.4, 0.7}), Axis(5, 1, 2));
  Field<double, 3> p(device(), box.cells(), Boundary::dirichlet(1)), b(device(), box.cells());
  p.set_boundary(0, Side::low, Boundary::neumann(2.0));
  p.set_boundary(0, Side::high, Boundary::robin(2, 1, 3.0));
  p.set_boundary(1, Side::low, Boundary::fixed(-1));
  p.set_boundary(1, Side::high, Boundary::dirichlet(position(p, 0) * position(p, 2)));
  fill_with_noise(b, 1);
  const auto residual = [&] { return std::sqrt(sum(pow(3 * laplacian(p) - 2 * p - b, 2)).get()); };
  const double first = residual();
  EXPECT_LE(
      solve_poisson(p, b, {}, {.coefficient = 3, .diagonal = 2, .multigrid = GetParam()}).get(),
      GetParam() ? 25 : 1);
  EXPECT_LE(residual(), 1e-10 * first);
}

TEST_F(Poisson, TakesCoefficientsOnTheFacesOfAStretchedPeriodicAxis) {
  SKIP_UNLESS_FULL();
  const Domain box(Axis::stretched({0, 0.1, 0.3, 0.4, 0.7, 1}).periodic(), clustered(8));
  Field<double, 2> p(device(), box.cells(), Boundary::mirror()), exact = p.clone();
  Field<double, 2> across_x(device(), box.faces(0)), across_y(device(), box.faces(1));
  fill_with_noise(exact, 1);
  across_x = 1 + position(across_x, 1);
  across_y = 2 - position(across_y, 0);
  exact -= sum(exact * cell_width(p, 0) * cell_width(p, 1));
  const auto b = difference(across_x * difference(exact, 0), 0) +
                 difference(across_y * difference(exact, 1), 1);
  solve_poisson(p, b, {}, {.faces = {across_x, across_y}});
  EXPECT_LE(error_of(p.read(), exact.read()), 1e-8);
}

TEST_P(PoissonInADomain, IsOfSecondOrderInFloat) {
  SKIP_UNLESS_FULL();
  const auto error_at = [](int n) {
    const Domain box(clustered(n), clustered(n));
    Field<float, 2> p(device(), box.cells(), Boundary::dirichlet(0));
    const auto exact =
        sin(std::numbers::pi * position(p, 0)) * sin(std::numbers::pi * position(p, 1));
    EXPECT_LE(solve_poisson(p, -2 * std::numbers::pi * std::numbers::pi * exact, {},
                            {.multigrid = GetParam()})
                  .get(),
              GetParam() ? 30 : 1);
    return max(abs(p - exact)).get();
  };
  EXPECT_NEAR(std::log2(error_at(32) / error_at(64)), 2, 0.1);
}

TEST(PoissonInput, MustSuitTheDomain) {
  const Domain box(Axis(4, 0, 1), clustered(3));
  Field<float, 2> p(device(), box.cells(), Boundary::mirror());
  Field<float, 2> u(device(), box.faces(0), Boundary::dirichlet(0));
  const Field<float, 2> elsewhere(device(), Domain(Axis(4, 0, 2), clustered(3)).cells());
  EXPECT_TRUE(
      throws_with([&] { solve_poisson(p, 0, 1); }, "has 0.25: leave it out", "domain_test.cpp"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(p, 0, 0.25); }, "axis 1", "is stretched"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(u, 0); }, "cells that lie on a wall"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(p, u); }, "places differ"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(p, elsewhere); }, "domains differ"));
  EXPECT_TRUE(throws_with([&] { solve_poisson(p, 0, {}, {.faces = {u, u}}); }, "places differ"));
  p.set_boundary(0, Side::low, Boundary::fixed(p * p));
  EXPECT_TRUE(throws_with([&] { solve_poisson(p, 0); }, "a boundary value that reads"));
}

}  // namespace
}  // namespace heddle::test
