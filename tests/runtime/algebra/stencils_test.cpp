#include <cmath>
#include <numbers>

#include "runtime/algebra/samples.hpp"

namespace heddle::test {
namespace {

constexpr double period = 2 * std::numbers::pi;
constexpr int helpers = 5;
using Errors = std::array<double, helpers>;

/// The largest error of each helper, on `n` x `2n` cells of `sin(x) cos(y)` and its kin.
Errors errors_at(int n, int order) {
  const double hx = period / n, hy = hx / 2;
  const auto on_grid = [&]<class T>(std::type_identity<T>, const auto& value) {
    return tabulate<T>(2 * n * n, [&](int i) {
      const int row = i / n;
      return value(i % n * hx, row * hy);
    });
  };
  using std::cos, std::sin;
  Field<Vec<double, 2>, 2> v(device(), {n, 2 * n}, Boundary::periodic());
  v.write(on_grid(std::type_identity<Vec<double, 2>>{}, [](double x, double y) {
    return Vec{sin(x) * cos(y), sin(x + y)};
  }));
  using Results = Vec<double, helpers>;
  Field<Results, 2> out(device(), {n, 2 * n});
  const auto slope = gradient<2>(2 * v.component(0), {hx, hy}, order);
  out = {slope[0], slope[1], divergence(v, {hx, hy}, order), curl(v, {hx, hy}, order),
         laplacian(v.component(0), {hx, hy}, order)};
  const auto got = out.read();
  const auto right = on_grid(std::type_identity<Results>{}, [](double x, double y) {
    return Results{2 * cos(x) * cos(y), -2 * sin(x) * sin(y), cos(x) * cos(y) + cos(x + y),
                   cos(x + y) + sin(x) * sin(y), -2 * sin(x) * cos(y)};
  });
  Errors errors{};
  for (std::size_t i = 0; i < got.size(); ++i) {
    for (int k = 0; k < helpers; ++k) {
      const double error = std::abs(got[i][k] - right[i][k]);
      if (std::isnan(error) || error > errors[k]) errors[k] = error;
    }
  }
  return errors;
}

TEST(Stencils, ConvergeAtTheirOrder) {
  SKIP_WITHOUT_DOUBLE();
  for (const int order : {2, 4, 6, 8}) {
    const Errors coarse = errors_at(16, order), fine = errors_at(32, order);
    for (int k = 0; k < helpers; ++k) {
      EXPECT_NEAR(std::log2(coarse[k] / fine[k]), order, 0.15) << "result " << k;
    }
  }
}

TEST(Stencils, AreExactForQuadraticsInThreeDimensions) {
  constexpr int n = 7, inner = n - 4;
  constexpr float h = 0.5;
  using Float3 = Vec<float, 3>;
  Field<Float3, 3> v(device(), {n, n, n});
  const auto point = [](int i, int side, int margin) {
    const auto along = [&](int cell) { return h * static_cast<float>(cell % side + margin); };
    return std::array{along(i), along(i / side), along(i / side / side)};
  };
  v.write(tabulate<Float3>(n * n * n, [&](int i) {
    const auto [x, y, z] = point(i, n, 0);
    return Float3{x * x + 2 * y * z, 3 * x * z - y * y, 2 * z * z + 5 * x * y};
  }));
  const auto inside = v.view({2, 2, 2}, {n - 2, n - 2, n - 2});
  Field<Mat<float, 7, 3>, 3> out(device(), inside.shape());
  const auto jacobian = gradient(inside, h, 4);
  out = {jacobian[0],
         jacobian[1],
         jacobian[2],
         curl(inside, h),
         laplacian(inside, h, 4),
         derivative(inside, 2, h),
         divergence(gradient(inside, h), h)};
  const auto got = out.read();
  for (int i = 0; i < inner * inner * inner; ++i) {
    const auto [x, y, z] = point(i, inner, 2);
    const float right[7][3] = {{2 * x, 2 * z, 2 * y},
                               {3 * z, -2 * y, 3 * x},
                               {5 * y, 5 * x, 4 * z},
                               {2 * x, -3 * y, z},
                               {2, -2, 4},
                               {2 * y, 3 * x, 4 * z},
                               {2, -2, 4}};
    for (int k = 0; k < 21; ++k) EXPECT_NEAR(got[i][k / 3][k % 3], right[k / 3][k % 3], 1e-4) << k;
  }
}

TEST(Stencils, BadInputThrows) {
  const Field<float, 2> u(device(), {8, 8}, Boundary::periodic());
  EXPECT_TRUE(throws_with([&] { laplacian(u, 1, 3); }, "2, 4, 6 or 8", "stencils_test.cpp"));
  EXPECT_TRUE(throws_with([&] { laplacian(u, 1, 10); }, "not 10"));
  EXPECT_TRUE(throws_with([&] { laplacian(u, 0); }, "positive"));
  EXPECT_TRUE(throws_with([&] { laplacian(u, 1e-30); }, "float does not hold"));
  EXPECT_TRUE(throws_with([&] { laplacian(u, {1, 1, 1}); }, "3 spacings", "8 x 8"));
  EXPECT_TRUE(throws_with([&] { derivative(u, 2); }, "no axis 2"));
  EXPECT_TRUE(throws_with([&] { gradient<1>(u + 1); }, "1 axes", "has 2"));
  EXPECT_TRUE(throws_with([&] { divergence(vec(u, u, u)); }, "3 axes", "has 2"));
  EXPECT_TRUE(throws_with([&] { laplacian(Expr<float>(1)); }, "field"));
}

TEST(Interpolation, IsExactForAProductOfLinearFunctions) {
  constexpr int n = 5, count = 50;
  const auto value = [](float x, float y, float z) {
    return Vec{(1 + x) * (2 - y) * (z + 3), x + 2 * y - 4 * z};
  };
  Field<Vec<float, 2>, 3> u(device(), {n, n, n});
  u.write(tabulate<Vec<float, 2>>(n * n * n, [&](int i) {
    const Vec cell{i % n, i / n % n, i / n / n};
    return value(static_cast<float>(cell[0]), static_cast<float>(cell[1]),
                 static_cast<float>(cell[2]));
  }));
  auto points = random_values<Vec<float, 3>>(count, 6);
  points[0] = {1, -1, 1};  // a corner of the field
  Array<Vec<float, 3>> where(device(), points);
  Array<Vec<float, 2>> out(device(), count);
  for_each(count, [&](const Index& i) {
    out[i] = interpolate(u, 2 * where[i] + 2, Boundary::fixed(1e6));
  });
  const auto got = out.read();
  for (int i = 0; i < count; ++i) {
    const auto right = value(2 * points[i][0] + 2, 2 * points[i][1] + 2, 2 * points[i][2] + 2);
    for (int k = 0; k < 2; ++k) EXPECT_NEAR(got[i][k], right[k], 1e-4);
  }
}

TEST(Interpolation, FollowsTheRuleOutside) {
  using Rules = Vec<float, 4>;
  Array<float> u(device(), std::vector<float>{10, 20, 40, 80});
  Array<float> x(device(), std::vector<float>{-0.5, 3.5, -2.25, 9.5, 0x1p40, 1e30F, NAN, INFINITY});
  const Scalar<float> two(device(), 2);
  Array<Rules> out(device(), x.size());
  for_each(x.size(), [&](const Index& i) {
    out[i] = {interpolate(u, x[i], Boundary::periodic()), interpolate(u, x[i], Boundary::nearest()),
              interpolate(u, x[i], Boundary::mirror()), interpolate(u, x[i], Boundary::fixed(two))};
  });
  const auto got = out.read();
  EXPECT_EQ(got[0], (Rules{45, 10, 10, 6}));
  EXPECT_EQ(got[1], (Rules{45, 80, 80, 41}));
  EXPECT_EQ(got[2], (Rules{35, 10, 25, 2}));
  EXPECT_EQ(got[3], (Rules{30, 80, 30, 2}));
  EXPECT_EQ(got[4], (Rules{10, 80, 10, 2}));
  EXPECT_EQ((Vec{got[5][1], got[5][3]}), (Vec<float, 2>{80, 2}));
  for (int k = 0; k < 4; ++k) EXPECT_TRUE(std::isnan(got[6][k]) && std::isnan(got[7][k]));
}

TEST(Interpolation, BadInputThrows) {
  Field<float, 2> u(device(), {4, 4}), empty(device(), {4, 0});
  const auto in_kernel = [](const Field<float, 2>& field, const Boundary& outside) {
    for_each(1, [&](const Index&) { interpolate(field, {0.5, 1}, outside); });
  };
  EXPECT_TRUE(throws_with([&] { in_kernel(u, Boundary::none()); }, "rule"));
  EXPECT_TRUE(throws_with([&] { in_kernel(u, Boundary::fixed(empty)); }, "Scalar of float"));
  EXPECT_TRUE(throws_with([&] { in_kernel(empty, Boundary::nearest()); }, "no cells"));
}

}  // namespace
}  // namespace heddle::test
