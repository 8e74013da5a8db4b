#include "runtime/adjoint/random_step.hpp"
#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

using Real = Expr<double>;

class RandomSteps : public ::testing::TestWithParam<int> {};
TEST_P(RandomSteps, PassTheDotTestAndTaylors) {
  SKIP_WITHOUT_DOUBLE();
  if (GetParam() > 0) SKIP_UNLESS_FULL();
  for (int seed = 2 * GetParam(); seed < 2 * GetParam() + 2; ++seed) {
    SCOPED_TRACE(seed);
    RandomStep(device(), seed).check();
  }
}
INSTANTIATE_TEST_SUITE_P(, RandomSteps, ::testing::Range(0, 64));

class Derivatives : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_DOUBLE(); }
  Laboratory lab{device()};
};

TEST_F(Derivatives, OfAWaveWithASourceAndReceivers) {
  auto &u = lab.field<2>({24, 9}, Boundary::mirror()),
       &previous = lab.field<2>({24, 9}, Boundary::mirror());
  auto &speed = lab.field<2>({24, 9}), &traces = lab.field<2>({24, 3});
  auto& wavelet = lab.array(3);
  lab.check([&] {
    previous = 2 * u - previous + 0.1 * speed * laplacian(u, 1, 4);
    swap(u, previous);
    for_each(1, [&](const Index&) { u.at(3, 4) += wavelet[step_index()]; });
    probe(traces, u.slice(1, 2));
  });
}

TEST_F(Derivatives, OfEachFunction) {
  auto &x = lab.array(16), &y = lab.array(16);
  lab.check(
      [&] {
        const Real a = 0.6 * x, b = 1.1 * y;
        Real total = pown(a, 3) + rootn(a, 3) + ldexp(a, 2) + fma(a, b, a) + acosh(1 + a) +
                     lgamma(a - 2) + lgamma(b) + tgamma(b) + tanpi(0.4 * a) + abs(a - b) +
                     fract(3 * a);
        const std::vector<Real> terms{acos(a),
                                      acospi(a),
                                      asin(a),
                                      asinh(a),
                                      asinpi(a),
                                      atan(a),
                                      atanh(a),
                                      atanpi(a),
                                      cbrt(a),
                                      cos(a),
                                      cosh(a),
                                      cospi(a),
                                      erf(a),
                                      erfc(a),
                                      exp(a),
                                      exp2(a),
                                      exp10(a),
                                      expm1(a),
                                      log(a),
                                      log2(a),
                                      log10(a),
                                      log1p(a),
                                      rsqrt(a),
                                      sin(a),
                                      sinh(a),
                                      sinpi(a),
                                      sqrt(a),
                                      tan(a),
                                      tanh(a),
                                      atan2(a, b),
                                      atan2pi(a, b),
                                      copysign(a, 1 - b),
                                      fdim(2 * a, b),
                                      fmax(2 * a, b),
                                      fmin(2 * a, b),
                                      fmod(b, a),
                                      hypot(a, b),
                                      maxmag(-2 * a, b),
                                      minmag(-2 * a, b),
                                      nextafter(a, b),
                                      pow(a, b),
                                      powr(a, b),
                                      remainder(b, a),
                                      smoothstep(0, b, a),
                                      floor(4 * a)};
        for (int k = 0; const Real& term : terms) total = total + (1 + 0.1 * k++) * term;
        x = total;
      },
      1);
}

TEST_F(Derivatives, OfInterleavedVectorsThatAreClonedAndSwapped) {
  SKIP_UNLESS_FULL();
  using Vectors = Array<Vec<double, 2>>;
  Vectors q(device(), 12, Boundary::periodic()), other(device(), 12, Boundary::periodic());
  std::deque<Array<double>> views;
  for (Vectors* field : {&q, &other}) {
    for (const int k : {0, 1}) {
      lab.track(views.emplace_back(field->component(k)),
                [&]() -> auto& { return views.emplace_back(device(), 12); });
    }
  }
  lab.check([&] {
    const Vectors copy = q.clone();
    other += 0.1 * copy(1) * norm(q(-1));
    swap(q, other);
  });
}

TEST_F(Derivatives, OfStagesOnAPeriodicGridWithACoefficient) {
  SKIP_UNLESS_FULL();
  auto &c = lab.field<2>({32, 16}, Boundary::periodic()), &mobility = lab.field<2>({32, 16});
  lab.check([&] {
    rk4(c, 0.005,
        [&](const Real& v) { return mobility * laplacian(v * v * v - v - laplacian(v)); });
  });
}

TEST_F(Derivatives, OfReadsFromATableThatManyCellsShare) {
  SKIP_UNLESS_FULL();
  auto &u = lab.field<2>({90, 50}, Boundary::nearest()), &moved = lab.field<2>({90, 50});
  auto& table = lab.array(3);
  Field<int, 2> material(device(), {90, 50});
  material = cast<int>(material.index(0) * material.index(1) % 7 / 3);
  lab.check([&] {
    moved = interpolate(
        u, vec(cast<double>(u.index(0)) + 0.3 * u, cast<double>(u.index(1)) - table[material]),
        Boundary::nearest());
    u = moved * table[material];
  });
}

TEST_F(Derivatives, OfAtomicSumsAndPrivateArrays) {
  SKIP_UNLESS_FULL();
  auto &x = lab.array(40), &bins = lab.array(5);
  lab.check([&] {
    for_each(40, [&](const Index& i) {
      if_(i == 7, [] { return_(); });
      PrivateArray<double> powers(3);
      for_(i, i + 3, [&](const Index& k) { powers[k - i] = pow(x[i], cast<double>(k - i)); });
      atomic_add(bins[i % 5], powers[i % 3]);
    });
    x *= 1 + 0.01 * min(bins);
  });
}

TEST_F(Derivatives, OfAStaggeredGridWithWalls) {
  SKIP_UNLESS_FULL();
  const Domain box(Axis::stretched({0, 0.5, 1.2, 2, 3, 3.5}), Axis(6, 0, 3).periodic());
  auto& wall = lab.scalar();
  auto &p = lab.make<Field<double, 2>>(box.cells()), &u = lab.make<Field<double, 2>>(box.faces(0));
  for (const Side side : {Side::low, Side::high}) {
    p.set_boundary(0, side, Boundary::neumann(0));
    u.set_boundary(0, side, Boundary::dirichlet(wall));
  }
  lab.check([&] {
    u -= 0.1 * difference(p, 0, 4) * average(p, 0);
    p -= 0.1 * difference(u, 0) + 0.1 * p(0, 1);
  });
}

}  // namespace
}  // namespace heddle::test
