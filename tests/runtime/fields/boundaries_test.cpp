#include <gtest/gtest.h>

#include <cmath>
#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

TEST(Faces, HoldAtAnyReachAndFollowAScalar) {
  Array<int> a(device(), Ints{1, 2, 4}), before(device(), 3), after(device(), 3);
  Scalar<int> wall(device(), 10);
  a.set_boundary(0, Side::low, Boundary::dirichlet(wall));
  a.set_boundary(0, Side::high, Boundary::neumann(5, 2));
  const Program look([&] {
    before = a(-3);
    after = a(3);
  });
  look.run();
  EXPECT_EQ(before.read(), (Ints{16, 18, 19}));
  EXPECT_EQ(after.read(), (Ints{14, 32, 51}));
  wall = 0;
  look.run();
  EXPECT_EQ(before.read(), (Ints{-4, -2, -1}));
}

TEST(Faces, OfTheHighestAxisWinAtACorner) {
  Field<int, 2> u(device(), {1, 1}), corner(device(), {1, 1});
  u.write({1});
  u.set_boundary(0, Side::low, Boundary::fixed(7));
  u.set_boundary(1, Side::low, Boundary::fixed(8));
  corner = u(-1, -1);
  EXPECT_EQ(corner.read(), Ints{8});
  u.set_boundary(1, Side::low, Boundary::dirichlet(10));
  corner = u(-1, -1);
  EXPECT_EQ(corner.read(), Ints{2 * 10 - 7});
}

TEST(Faces, ThatCannotHoldThrowAndChangeNothing) {
  Field<int, 2> u(device(), {4, 3}, Boundary::periodic());
  u.write(counting(12));
  const Array<int> too_long(device(), 4);
  EXPECT_TRUE(
      throws_with([&] { u.set_boundary(0, Side::low, Boundary::fixed(too_long)); }, "3", "4"));
  u.set_boundary(0, Side::low, Boundary::mirror());
  EXPECT_TRUE(throws_with([&] { u = u(1, 0); }, "periodic on one face only", "4 x 3"));
  EXPECT_EQ(u.read(), counting(12));
}

/// Solves -laplacian(u) = f for u = exp(x) sin(2y + 0.3) on the unit square, given u on two faces
/// and its outward derivative on the others, and returns the largest error.
double manufactured_error(int n) {
  const double h = 1.0 / n;
  Field<double, 2> u(device(), {n, n}), f(device(), {n, n});
  std::vector<Array<double>> faces;
  const auto along = [&](auto value) -> const Array<double>& {
    return faces.emplace_back(device(),
                              tabulate<double>(n, [&](int i) { return value((i + 0.5) * h); }));
  };
  using std::cos, std::exp, std::sin;
  u.set_boundary(0, Side::low,
                 Boundary::dirichlet(along([](double y) { return sin(2 * y + 0.3); })));
  u.set_boundary(0, Side::high,
                 Boundary::neumann(along([](double y) { return exp(1) * sin(2 * y + 0.3); }), h));
  u.set_boundary(1, Side::low,
                 Boundary::neumann(along([](double x) { return -2 * exp(x) * cos(0.3); }), h));
  u.set_boundary(1, Side::high,
                 Boundary::dirichlet(along([](double x) { return exp(x) * sin(2.3); })));
  const auto solution = tabulate<double>(n * n, [&](int i) {
    const int row = i / n;
    return exp((i % n + 0.5) * h) * sin(2 * (row + 0.5) * h + 0.3);
  });
  f.write(tabulate<double>(n * n, [&](int i) { return 3 * solution[i]; }));
  Program([&] { u += 0.2 * h * h * (laplacian(u, h) + f); }).run(25 * n * n);
  double error = 0;
  const std::vector<double> found = u.read();
  for (int i = 0; i < n * n; ++i) error = std::max(error, std::fabs(found[i] - solution[i]));
  return error;
}

TEST(Faces, OfMixedKindsConvergeAtSecondOrder) {
  SKIP_WITHOUT_DOUBLE();
  SKIP_ON_OCLGRIND();
  const double coarse = manufactured_error(8), middle = manufactured_error(16),
               fine = manufactured_error(32);
  EXPECT_NEAR(std::log2(coarse / middle), 2, 0.15);
  EXPECT_NEAR(std::log2(middle / fine), 2, 0.1);
  EXPECT_LT(fine, 2e-3);
}

}  // namespace
}  // namespace heddle::test
