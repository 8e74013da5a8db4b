#include <cmath>

#include "runtime/algebra/samples.hpp"

namespace heddle::test {
namespace {

using Int3 = Vec<int, 3>;
using Float3 = Vec<float, 3>;

TEST(Vectors, ArithmeticMatchesTheHost) {
  const auto as = tabulate<Int3>(n, [](int i) { return Int3{i, 3 - i, i * i % 7}; });
  const auto bs = tabulate<Int3>(n, [](int i) { return Int3{2 + i % 3, -1 - i, 5}; });
  Array<Int3> a(device(), as), b(device(), bs), mixed(device(), n), crossed(device(), n),
      chosen(device(), n);
  Array<Vec<int, 4>> numbers(device(), n);
  Program([&] {
    mixed = 2 * a - a * b + a / b + (-b) + 1 + a.component(0) * Vec{1, 2, 3};
    mixed *= 3;
    crossed = cross(a, b);
    chosen = select(a.component(0) > 9,
                    componentwise([](auto x, auto y) { return max(x, y); }, a, b), 7);
    const Expr<Int3> v = a, w = b;
    numbers = {dot(v, w), sum_components(v), cross(vec(v[0], v[1]), vec(w[0], 4)),
               dot(v, Vec{2, 0, -1})};
  }).run();
  const auto got_mixed = mixed.read(), got_crossed = crossed.read(), got_chosen = chosen.read();
  const auto got_numbers = numbers.read();
  for (int i = 0; i < n; ++i) {
    const Int3 v = as[i], w = bs[i];
    for (int k = 0; k < 3; ++k) {
      EXPECT_EQ(got_mixed[i][k],
                3 * (2 * v[k] - v[k] * w[k] + v[k] / w[k] - w[k] + 1 + i * (k + 1)));
      EXPECT_EQ(got_crossed[i][k],
                v[(k + 1) % 3] * w[(k + 2) % 3] - v[(k + 2) % 3] * w[(k + 1) % 3]);
      EXPECT_EQ(got_chosen[i][k], i > 9 ? std::max(v[k], w[k]) : 7);
    }
    EXPECT_EQ(got_numbers[i], (Vec{v[0] * w[0] + v[1] * w[1] + v[2] * w[2], v[0] + v[1] + v[2],
                                   v[0] * 4 - v[1] * w[0], 2 * v[0] - v[2]}));
  }
}

TEST(Vectors, NormAndCast) {
  Array<Int3> a(device(), std::vector<Int3>{{2, 3, 6}, {0, -4, 3}});
  Array<Vec<float, 2>> out(device(), 2);
  out = {norm(cast<float>(a)), normalize(cast<float>(a))[1]};
  const auto got = out.read();
  EXPECT_FLOAT_EQ(got[0][0], 7);
  EXPECT_FLOAT_EQ(got[0][1], 3.0F / 7);
  EXPECT_FLOAT_EQ(got[1][0], 5);
  EXPECT_FLOAT_EQ(got[1][1], -0.8F);
}

TEST(Vectors, AnIntegerTableLeavesOutItsZerosButAFloatingOneDoesNot) {
  SKIP_ON_LLVMPIPE("makes 0 of 0 * NaN");
  Array<Float3> a(device(), std::vector<Float3>{{5, NAN, 2}});
  Array<Vec<float, 5>> out(device(), 1);
  constexpr int table[2][3] = {{-1, 0, 1}, {0, 0, 0}};
  Program([&] {
    out = {dot(table[0], a), dot(a, table[1]), dot(a, std::array{3, 0, -1}), (table * a)[0],
           dot(a, Vec{1.0, 0.0, 1.0})};
  }).run();
  const auto got = out.read()[0];
  EXPECT_EQ((Vec{got[0], got[1], got[2], got[3]}), (Vec<float, 4>{-3, 0, 13, -3}));
  EXPECT_TRUE(std::isnan(got[4]));
}

TEST(Vectors, ATableOfSignsMultipliesNothing) {
  const Device offline = Device::offline();
  Array<float> x(offline, 64), y(offline, 64), z(offline, 64), out(offline, 64);
  const Program with_table([&] { out = dot(vec(x, y, z), Vec{1, 0, -1}); });
  const Program by_hand([&] { out = x - z; });
  EXPECT_EQ(with_table.source(), by_hand.source());
}

TEST(Vectors, AComponentBeyondTheLastThrows) {
  const Expr<Float3> v;
  EXPECT_TRUE(throws_with([&] { v[3]; }, "component 3", "0 to 2"));
  EXPECT_TRUE(throws_with([&] { v[-1]; }, "component -1"));
}

TEST(Vectors, VariablesChangeInLoopsAndReadBeforeTheyWrite) {
  Array<Int3> out(device(), n);
  for_each(n, [&](const Index& i) {
    Var<Int3> v{1, 2, 3};
    Var<Mat<int, 2>> power = Mat<int, 2>::identity();
    for_(0, i % 8, [&](const Index&) {
      v = {v[1], v[2], v[0]};
      power *= Mat<int, 2>{{{1, 1}, {1, 0}}};
    });
    Var copy = v;
    Var<Int3> zero;
    if_(i % 2 == 1, [&] { copy[2] += 100 * power[0][1]; });
    out[i] = copy + v + zero;
  });
  constexpr int fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13};
  EXPECT_EQ(out.read(), tabulate<Int3>(n, [&](int i) {
              const auto twice = [&](int k) { return 2 * (1 + (k + i % 8) % 3); };
              return Int3{twice(0), twice(1), twice(2) + i % 2 * 100 * fibonacci[i % 8]};
            }));
}

TEST(Vectors, AnExpressionIsNotReboundInABranch) {
  Array<Int3> out(device(), n);
  const auto body = [&](const Index& i) {
    Expr<Int3> v = out[i];
    if_(i > 0, [&] { v = v + 1; });
  };
  EXPECT_TRUE(throws_with([&] { for_each(n, body); }, "Var"));
}

TEST(Matrices, ProductsOfUnequalShapes) {
  Array<Mat<int, 2, 3>> a(device(), std::vector<Mat<int, 2, 3>>{{{{1, 2, 3}, {4, 5, 6}}}});
  Array<Mat<int, 3>> square(device(), 1);
  Array<Mat<int, 2, 3>> others(device(), 1);
  Array<Vec<int, 4>> numbers(device(), 1);
  Program([&] {
    square = transpose(a) * a - 2 * outer(a.component(0), a.component(1));
    const auto column = a * a.component(0);
    others = {vec(column[0], 1) * a, {column[0], column[1], 0}};
    numbers = {trace(square), determinant(square), dot(a, a),
               determinant(Expr<Mat<int, 2>>{{column[0], 2}, {3, column[1]}})};
  }).run();
  EXPECT_EQ(square.read()[0], (Mat<int, 3>{{{9, 12, 15}, {6, 9, 12}, {3, 6, 9}}}));
  EXPECT_EQ(others.read()[0], (Mat<int, 2, 3>{{{18, 33, 48}, {14, 32, 0}}}));
  EXPECT_EQ(numbers.read()[0], (Vec{27, 0, 91, 14 * 32 - 6}));
}

/// Leibniz's sum over all permutations.
template <int K>
double host_determinant(const Mat<float, K>& m) {
  std::vector<int> order = counting(K);
  double sum = 0;
  do {
    double term = 1;
    for (int row = 0; row < K; ++row) {
      term *= m[row][order[row]];
      for (int above = 0; above < row; ++above) term *= order[above] > order[row] ? -1 : 1;
    }
    sum += term;
  } while (std::next_permutation(order.begin(), order.end()));
  return sum;
}

/// One entry of each row dominates, in a column that varies, and the first entry is often zero:
/// well conditioned, but only with pivoting.
template <int K>
std::vector<Mat<float, K>> matrices_that_need_pivots() {
  auto matrices = random_values<Mat<float, K>>(n, K);
  for (int i = 0; i < n; ++i) {
    matrices[i][0][0] = 0;
    for (int row = 0; row < K; ++row) matrices[i][row][(row + i) % K] += K + 1;
  }
  return matrices;
}

template <int K>
void expect_solutions() {
  const auto as = matrices_that_need_pivots<K>();
  const auto bs = random_values<Vec<float, K>>(n, 9);
  Array<Mat<float, K>> a(device(), as), inverted(device(), n);
  Array<Vec<float, K>> b(device(), bs), x(device(), n);
  Array<float> volume(device(), n);
  for_each(n, [&](const Index& i) {
    x[i] = solve(a[i], b[i]);
    inverted[i] = inverse(a[i]);
    volume[i] = determinant(a[i]);
  });
  const auto xs = x.read();
  const auto inverses = inverted.read();
  const auto volumes = volume.read();
  for (int i = 0; i < n; ++i) {
    EXPECT_NEAR(volumes[i] / host_determinant(as[i]), 1, 1e-5);
    for (int row = 0; row < K; ++row) {
      const auto row_times = [&](const auto& entry) {
        double sum = 0;
        for (int k = 0; k < K; ++k) sum += as[i][row][k] * entry(k);
        return sum;
      };
      EXPECT_NEAR(row_times([&](int k) { return xs[i][k]; }), bs[i][row], 1e-5);
      for (int column = 0; column < K; ++column) {
        EXPECT_NEAR(row_times([&](int k) { return inverses[i][k][column]; }), row == column, 1e-5);
      }
    }
  }
}

TEST(Matrices, Solve1) { expect_solutions<1>(); }
TEST(Matrices, Solve3) { expect_solutions<3>(); }
TEST(Matrices, Solve4) { expect_solutions<4>(); }
TEST(Matrices, Solve5) { expect_solutions<5>(); }

TEST(Matrices, AZeroMatrixHasDeterminantZeroAndNoFiniteSolution) {
  Array<Mat<float, 5>> a(device(), 1);
  Array<Vec<float, 2>> out(device(), 1);
  out = {determinant(a), solve(a, Vec{1, 2, 3, 4, 5})[0]};
  EXPECT_EQ(out.read()[0][0], 0);
  EXPECT_FALSE(std::isfinite(out.read()[0][1]));
}

}  // namespace
}  // namespace heddle::test
