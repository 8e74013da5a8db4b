#include <gtest/gtest.h>

#include <cmath>
#include <heddle/heddle.hpp>

#include <functional>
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

TEST(Faces, ThatExtrapolateContinueAPolynomialAlsoAtACorner) {
  Field<float, 2> u(device(), {7, 5}, Boundary::extrapolate(2)), low(device(), {7, 5}),
      high(device(), {7, 5});
  const auto polynomial = [&](int dx, int dy) {
    const Expr<float> x = cast<float>(u.index(0) + dx), y = cast<float>(u.index(1) + dy);
    return (x * x - 3 * x + 1) * (2 * y * y + y - 4);
  };
  u = polynomial(0, 0);
  low = u(-3, -2) - polynomial(-3, -2);
  high = u(1, 6) - polynomial(1, 6);
  EXPECT_EQ(max(abs(low) + abs(high)).get(), 0);
}

/// The largest error of the ghost cells on both sides, for exp(x) between 0 and 1.
double ghost_error(std::int64_t n, const std::function<Boundary(double x, double h)>& rule_at) {
  const double h = 1.0 / static_cast<double>(n);
  Array<double> u(device(), n);
  u.set_boundary(0, Side::low, rule_at(0, h));
  u.set_boundary(0, Side::high, rule_at(1, h));
  const auto exact = [&](int shift) { return exp((cast<double>(u.index(0)) + 0.5 + shift) * h); };
  u = exact(0);
  return max(max(abs(u(-2) - exact(-2)), abs(u(2) - exact(2)))).get();
}

TEST(Faces, ShowTheirOrder) {
  SKIP_WITHOUT_DOUBLE();
  const auto order_of = [](const auto& rule_at) {
    return std::log2(ghost_error(32, rule_at) / ghost_error(64, rule_at));
  };
  for (const int order : {1, 3})
    EXPECT_NEAR(order_of([&](double, double) { return Boundary::extrapolate(order); }), order + 1,
                0.1);
  const auto robin = [](double x, double h) {
    return Boundary::robin(2, 0.5, (2 + 0.5 * (x == 0 ? -1 : 1)) * std::exp(x), h);
  };
  EXPECT_NEAR(order_of(robin), 3, 0.2);
}

TEST(Faces, WithWeightsRefuseWhatHasNoValue) {
  Array<float> u(device(), 3), v(device(), 3);
  const auto shift_with = [&](const Boundary& low, const Boundary& high, int cells) {
    return [&u, &v, low, high, cells] {
      u.set_boundary(0, Side::low, low);
      u.set_boundary(0, Side::high, high);
      v = u(cells);
    };
  };
  const Boundary mirror = Boundary::mirror(), line = Boundary::extrapolate(1);
  EXPECT_TRUE(throws_with(shift_with(Boundary::extrapolate(3), mirror, -1), "needs 4 cells"));
  EXPECT_TRUE(throws_with(shift_with(Boundary::extrapolate(-1), mirror, -1), "from 0 to 8"));
  EXPECT_TRUE(throws_with(shift_with(line, mirror, -65), "limit is 64"));
  EXPECT_TRUE(throws_with(shift_with(line, mirror, 4), "reflected"));
  EXPECT_TRUE(throws_with(shift_with(Boundary::robin(0, 0, 1), mirror, -1), "not both 0"));
  EXPECT_TRUE(throws_with(shift_with(Boundary::robin(2, -1, 1), mirror, -1), "cancel"));
  EXPECT_TRUE(throws_with([&] { Array<int>(device(), 3, line); }, "floating"));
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
