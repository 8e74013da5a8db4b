// Solves, transforms and points have derivatives of their own.
#include "runtime/adjoint/solved_steps.hpp"
#include "runtime/transforms/direct_sums.hpp"
#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

class OwnDerivatives : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_DOUBLE(); }
  Laboratory lab{device()};
};

TEST_F(OwnDerivatives, OfPointsAndSumsAlongAnAxis) {
  SKIP_UNLESS_FULL();
  auto &u = lab.field<2>({12, 9}, Boundary::periodic()), &amounts = lab.field<2>({3, 3}),
       &traces = lab.field<2>({3, 3});
  auto& totals = lab.array(12);
  const Points<2> points(device(), {{1.5, 2.25}, {1.75, 2}, {11.5, 8}});
  lab.check([&] {
    u += 0.1 * laplacian(u * u);
    inject(u, points, amounts.at(points.index(), step_index()));
    inject(u, points, 0.1 * totals[2]);
    probe(traces, u, points);
    sum_along(totals, sin(u), 1);
  });
}

class LineDerivatives : public OwnDerivatives, public ::testing::WithParamInterface<int> {};
TEST_P(LineDerivatives, OfATridiagonalSolve) {
  if (GetParam() > 0) SKIP_UNLESS_FULL();
  auto& wall = lab.scalar();
  const std::array rules{Boundary::dirichlet(wall), Boundary::periodic(), Boundary::none(),
                         Boundary::extrapolate(1), Boundary::robin(1, 2, wall)};
  auto &x = lab.field<2>({6, 3}, rules[GetParam()]), &k = lab.field<2>({6, 3});
  lab.check([&] { solve_tridiagonal(x, -k, 7 + sin(x), -0.5, x * k * wall, 0); }, 2);
}
INSTANTIATE_TEST_SUITE_P(, LineDerivatives, ::testing::Range(0, 5));

TEST_F(OwnDerivatives, OfSolvesOnAStretchedGridWithWalls) {
  SKIP_UNLESS_FULL();
  const Domain box(Axis::stretched({0, 0.5, 1.2, 2, 3, 3.5}), Axis(6, 0, 3).periodic());
  auto& wall = lab.scalar();
  auto &p = lab.make<Field<double, 2>>(box.cells()), &u = lab.make<Field<double, 2>>(box.faces(0));
  p.set_boundary(Boundary::neumann(0));
  u.set_boundary(Boundary::dirichlet(wall));
  lab.check(
      [&] {
        solve_tridiagonal(u, -0.2, 1.4 + 0.1 * u, -0.3, u * u, 0);
        solve_poisson(p, difference(u, 0));
        u -= 0.5 * difference(p, 0);
      },
      2, {}, 1e-9);
}

TEST_F(OwnDerivatives, OfPoissonsEquationWithCoefficientsAndSolids) {
  SKIP_UNLESS_FULL();
  auto& wall = lab.scalar();
  auto &x = lab.field<2>({9, 8}, Boundary::dirichlet(wall)), &k = lab.field<2>({9, 8});
  lab.check(
      [&] {
        solve_poisson(x, sin(x), 0.5,
                      {.tolerance = 1e-13,
                       .coefficient = k * k,
                       .diagonal = wall,
                       .solid = x.index(0) * x.index(1) == 12});
      },
      2, {}, 1e-9);
}

class TransformDerivatives : public WithTransforms {
 protected:
  void SetUp() override {
    SKIP_UNLESS_FULL();
    SKIP_WITHOUT_DOUBLE();
    WithTransforms::SetUp();
  }
  Laboratory lab{device()};
};

TEST_F(TransformDerivatives, OfFourierTransforms) {
  auto &u = lab.field<2>({6, 5}), &v = lab.field<2>({5, 4});
  Field<Complex<double>, 2> waves(device(), {6, 5}), even(device(), {4, 5}), odd(device(), {3, 4});
  lab.check(
      [&] {
        fft(waves, polar(u, u));
        inverse_fft(waves, waves * waves * 0.05);
        real_fft(even, abs(waves) + arg(waves + polar(9, 0 * u)));
        inverse_real_fft(u, even * polar(1, cast<double>(even.index(1))));
        real_fft(odd, v);
        inverse_real_fft(v, odd * odd * 0.05);
      },
      2);
}

class SymmetricDerivatives : public TransformDerivatives,
                             public ::testing::WithParamInterface<int> {};
TEST_P(SymmetricDerivatives, OfCosineAndSineTransforms) {
  auto& u = lab.field<2>({6, 5});
  lab.check(
      [&] {
        cosine_transform(u, 0.1 * u * u, GetParam());
        inverse_sine_transform(u, u, GetParam());
      },
      1);
}
INSTANTIATE_TEST_SUITE_P(, SymmetricDerivatives, ::testing::Range(1, 5));

TEST_F(OwnDerivatives, OfExtremesAlongAnAxisAndOfPrefixSums) {
  SKIP_UNLESS_FULL();
  check_extremes_and_prefix_sums(device());
}

TEST_F(OwnDerivatives, ShareATieAlongAnAxisEqually) {
  Field<double, 2> u(device(), {4, 2}), d_u(device(), {4, 2});
  Array<double> highest(device(), 2), sums(device(), 2);
  u.write({1, 3, 3, 2, 5, 4, 3, 2});
  const Program step([&] {
    max_along(highest, u, 0);
    inclusive_sum(sums, highest);
  });
  EXPECT_EQ(Adjoint(step, [&] { return sum(sums); }, {{u, d_u}}).run(1).get(), 11);
  EXPECT_EQ(d_u.read(), (std::vector<double>{0, 1, 1, 0, 1, 0, 0, 0}));
}

}  // namespace
}  // namespace heddle::test
