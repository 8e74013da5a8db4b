#include <complex>

#include "runtime/algebra/samples.hpp"

namespace heddle::test {
namespace {

using Z = Complex<float>;
using Q = Quaternion<float>;

void expect_near(Z got, std::complex<double> right) {
  EXPECT_LE(std::abs(std::complex<double>(got.re, got.im) - right), 1e-5 * (1 + std::abs(right)))
      << got.re << ", " << got.im << " against " << right;
}

TEST(ComplexNumbers, MatchTheStandardLibrary) {
  const auto as = random_values<Z>(n, 1), bs = random_values<Z>(n, 2);
  Array<Z> a(device(), as), b(device(), bs);
  Array<Vec<Z, 7>> out(device(), n);
  out = {a * b,
         a / b,
         2 - conj(a) * 3 + b,
         inverse(b),
         exp(a),
         {abs(a), arg(a)},
         Complex<int>{0, 1} * polar(2, a.member(&Z::im))};
  const auto got = out.read();
  for (int i = 0; i < n; ++i) {
    const std::complex<double> x(as[i].re, as[i].im), y(bs[i].re, bs[i].im), unit(0, 1);
    const std::complex<double> right[] = {x * y,
                                          x / y,
                                          2.0 - std::conj(x) * 3.0 + y,
                                          1.0 / y,
                                          std::exp(x),
                                          {std::abs(x), std::arg(x)},
                                          unit * std::polar(2.0, x.imag())};
    for (int k = 0; k < 7; ++k) expect_near(got[i][k], right[k]);
  }
}

TEST(ComplexNumbers, DivisionSurvivesNumbersWhoseSquaresDoNot) {
  Array<Z> a(device(), std::vector<Z>{{1e30F, 2e30F}, {1e-30F, 2e-30F}});
  Array<Z> b(device(), std::vector<Z>{{3e30F, -4e30F}, {3e-30F, -4e-30F}});
  a /= b;
  for (const Z quotient : a.read()) expect_near(quotient, {-0.2, 0.4});
}

TEST(Quaternions, MultiplyAsPairsOfComplexNumbers) {
  const auto ps = random_values<Q>(n, 3), qs = random_values<Q>(n, 4);
  Array<Q> p(device(), ps), q(device(), qs);
  Array<Vec<Q, 3>> out(device(), n);
  out = {p * q, p * q / q, inverse(p) * (p * q)};
  const auto got = out.read();
  const auto split = [](Q v) {
    return std::pair{std::complex<double>(v.w, v.x), std::complex<double>(v.y, v.z)};
  };
  for (int i = 0; i < n; ++i) {
    const auto [a, b] = split(ps[i]);
    const auto [c, d] = split(qs[i]);
    const std::complex<double> right[3][2] = {
        {a * c - b * std::conj(d), a * d + b * std::conj(c)}, {a, b}, {c, d}};
    for (int k = 0; k < 3; ++k) {
      expect_near({got[i][k].w, got[i][k].x}, right[k][0]);
      expect_near({got[i][k].y, got[i][k].z}, right[k][1]);
    }
  }
}

TEST(Quaternions, AThirdOfATurnAboutTheDiagonalCyclesTheAxes) {
  const auto vs = random_values<Vec<float, 3>>(n, 5);
  Array<Vec<float, 3>> v(device(), vs);
  for_each(n, [&](const Index& i) {
    Var<Q> q = 1;
    q.x = q.y = q.z = 1;
    v[i] = rotate(normalize(q), v[i]);
  });
  const auto got = v.read();
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 3; ++k) EXPECT_NEAR(got[i][(k + 1) % 3], vs[i][k], 1e-6);
  }
}

}  // namespace
}  // namespace heddle::test
