// Slip walls, and boundary values that are expressions.
#include <gmock/gmock.h>

#include "domains.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

TEST(Slip, ReflectsTheComponentAcrossTheWall) {
  using State = Vec<float, 3>;  // a density, and two momenta
  Field<State, 2> q(device(), {1, 1}, Boundary::slip(1));
  q = {1, 2, 3};
  Field<float, 2> seen(device(), {6, 1});
  Program([&] {
    for (int k = 0; k < 3; ++k) {
      seen.view({k, 0}, {k + 1, 1}) = q(-1, 0)[k];
      seen.view({3 + k, 0}, {4 + k, 1}) = q(0, 1)[k];
    }
  }).run();
  EXPECT_THAT(seen.read(), ElementsAre(1, -2, 3, 1, 2, -3));
}

TEST(Slip, IsOfSecondOrderOnFacesAndAtCentres) {
  SKIP_WITHOUT_DOUBLE();
  constexpr double pi = std::numbers::pi;
  const auto errors = [&](int cells) {
    const Domain box(Axis(cells, 0, pi), Axis(cells, 0, pi));
    Field<Vec<double, 2>, 2> both(device(), box.cells(), Boundary::slip());
    Field<double, 2> v(device(), box.faces(1), Boundary::slip());
    std::array<Scalar<double>, 2> largest{Scalar<double>(device()), Scalar<double>(device())};
    Program([&] {
      const auto x = position(both, 0), y = position(both, 1);
      both = {sin(x) * cos(y), -cos(x) * sin(y)};
      v = -cos(position(v, 0)) * sin(position(v, 1));
      largest[0] = max(norm(laplacian(both) + 2 * both));
      largest[1] = max(abs(laplacian(v) + 2 * v));
    }).run();
    return std::array{largest[0].get(), largest[1].get()};
  };
  const auto coarse = errors(12), fine = errors(24);
  for (const int k : {0, 1}) EXPECT_NEAR(std::log2(coarse[k] / fine[k]), 2, 0.1);
}

TEST(Slip, NeedsAVector) {
  const Boundary slip = Boundary::slip();
  EXPECT_TRUE(throws_with([&] { Field<float, 2>(device(), {2, 2}, slip); }, "vectors"));
  EXPECT_TRUE(throws_with([&] { Field<Mat<float, 2>, 2>(device(), {2, 2}, slip); }, "vectors"));
  EXPECT_TRUE(throws_with([&] { Field<Vec<float, 2>, 3>(device(), {2, 2, 2}, slip); }, "3 axes"));
  EXPECT_TRUE(throws_with([&] { Array<Vec<float, 2>>(device(), 2, slip); }, "by_component"));
}

TEST(BoundaryValues, ReadOtherFieldsCoordinatesAndScalarsAnew) {
  Field<float, 2> u(device(), {2, 3}), other(device(), {4, 3}), seen(device(), {2, 3});
  Scalar<float> t(device(), 100);
  other.write({1, 0, 0, 2, 3, 0, 0, 4, 5, 0, 0, 6});
  u.set_boundary(0, Side::low, Boundary::fixed(other + t * cast<float>(other.index(1))));
  u.set_boundary(0, Side::high, Boundary::fixed(other));
  Program step([&] {
    seen = u(-1, 0) + u(1, 0);
    other = other + seen.slice(0, 1).broadcast(other.shape(), {1});
    t = t + 100;
  });
  step.run();
  EXPECT_THAT(seen.read(), ElementsAre(1, 2, 103, 4, 205, 6));
  step.run();
  EXPECT_THAT(seen.read(), ElementsAre(3, 4, 207, 8, 411, 12));
}

TEST(BoundaryValues, ReadTheFieldItselfOrItsStage) {
  Array<float> u(device(), std::vector<float>{2, 3, 5}), seen(device(), 3);
  u.set_boundary(0, Side::low, Boundary::neumann(-u * u));
  u.set_boundary(0, Side::high, Boundary::fixed(u * u(-1)));
  seen = u(-2) + u(2);
  EXPECT_THAT(seen.read(), ElementsAre(-9 + 5, -2 + 15, 2 + 15));
  seen = stage(2 * u, u)(1);
  EXPECT_THAT(seen.read(), ElementsAre(6, 10, 60));
  EXPECT_TRUE(throws_with([&] { solve_tridiagonal(u, 1, 4, 1, 1, 0); }, "itself"));
}

TEST(BoundaryValues, TakePositionsOnTheFaceOrAtTheGhostCell) {
  const Domain box(Axis::stretched({1, 2, 4}), Axis(2, 0, 4));
  Field<float, 2> u(device(), box.cells()), seen(device(), box.cells());
  const auto place = position(u, 0) + 10 * position(u, 1);
  u.set_boundary(0, Side::low, Boundary::fixed(place));
  u.set_boundary(0, Side::high, Boundary::dirichlet(place));
  seen = u(-2, 0);
  EXPECT_THAT(seen.read(), ElementsAre(9, 10.5, 29, 30.5));
  seen = u(1, 0);
  EXPECT_THAT(seen.read(), ElementsAre(0, 28, 0, 68));
  solve_tridiagonal(u, 1, 2, 1, 0, 0);
  seen = u(-1, 0) + 2 * u + u(1, 0);
  EXPECT_GT(largest_of(u.read()), 10);
  EXPECT_LT(largest_of(seen.read()), 1e-4);
}

TEST(BoundaryValues, ThatMoveAreOfSecondOrder) {
  SKIP_WITHOUT_DOUBLE();
  const auto error = [](int cells) {
    const Domain box(unit_axis(cells, true), Axis(cells, 0, 1));
    Field<double, 2> u(device(), box.cells());
    Scalar<double> t(device());
    const auto exact = [&] { return exp(-2 * t) * cos(position(u, 0)) * sin(position(u, 1) + 1); };
    u.set_boundary(Boundary::dirichlet(exact()));
    u.set_boundary(0, Side::high, Boundary::neumann(-tan(position(u, 0)) * exact()));
    u.set_boundary(1, Side::low, Boundary::fixed(exact()));
    u = exact();
    Program([&] {
      heun(std::tie(u, t), 0.1 / (cells * cells), [](auto heat, auto /*now*/) {
        return std::tuple{laplacian(heat), 1};
      });
    }).run(cells * cells);
    return max(abs(u - exact())).get();
  };
  EXPECT_NEAR(std::log2(error(12) / error(24)), 2, 0.2);
}

TEST(BoundaryValues, FollowAnUnknownThroughItsStages) {
  Array<float> u(device(), 1), v(device(), 1);
  u.set_boundary(Boundary::fixed(2 * v));
  Program([&] {
    heun(std::tie(u, v), 1, [](auto x, auto /*y*/) { return std::tuple{x(1), 1}; });
  }).run();
  EXPECT_THAT(u.read(), ElementsAre(1));
}

TEST(BoundaryValues, RefuseWhatTheyCannotRead) {
  Field<float, 2> u(device(), {4, 3}), v(device(), {4, 3}), tall(device(), {4, 5});
  const auto with = [&](const auto& value) {
    return [&u, rule = Boundary::fixed(value)] { u.set_boundary(0, Side::low, rule); };
  };
  EXPECT_TRUE(throws_with(with(tall + 1), "layers of 3", "values_test.cpp"));
  EXPECT_TRUE(throws_with(with(v(0, 1)), "along the face"));
  EXPECT_TRUE(throws_with(with(v(-1, 0)), "reads beyond"));
  EXPECT_TRUE(throws_with(with(tall.view({0, 1}, {4, 4})), "only a part"));
  EXPECT_TRUE(throws_with(with(v.index(1)), "cast<T>()"));
  v.set_boundary(Boundary::fixed(u));
  EXPECT_TRUE(throws_with(with(v), "its own boundary value"));
}

}  // namespace
}  // namespace heddle::test
