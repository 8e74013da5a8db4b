// What an expression is beyond a face: stages of a time step, and shifted coordinates.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "elements/grid.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;
using Real = Expr<float>;
using Floats = std::vector<float>;
using Scheme = std::function<void(Array<float>&)>;
constexpr double dt = 0.25;

Real second_difference(const Real& x) { return x(-1) + x(1) - 2 * x; }
Real upwind(const Real& x) { return x(-1) - x; }
Real central(const Real& x) { return 0.5 * (x(-1) - x(1)); }
Real minmod(const Real& a, const Real& b) {
  return select(a * b > 0, select(abs(a) < abs(b), a, b), 0);
}
Real muscl(const Real& x) {
  const Real face = x + 0.5 * minmod(x - x(-1), x(1) - x), flux = 0.5 * face * face;
  return flux(-1) - flux;
}

TEST(Stage, HasTheRulesOfItsField) {
  Array<float> u(device(), 8, Boundary::fixed(1));
  const auto heun = [&](const auto& meant) {
    const Real s = meant(u + dt * laplacian(u));
    u = 0.5 * (u + s + dt * laplacian(s));
  };
  const auto as_stage = [&](const Real& e) { return stage(e, u); };
  const Floats with_a_field{0.1875, 0.03125, 0, 0, 0, 0, 0.03125, 0.1875};
  heun(as_stage);
  EXPECT_EQ(u.read(), with_a_field);
  u = 0;
  heun([](const Real& e) { return extended(e); });
  EXPECT_EQ(u.read()[0], 0.15625F);

  u = 0;
  const Program step([&] { heun(as_stage); });
  step.run();
  EXPECT_EQ(u.read(), with_a_field);
  u = 0;
  u.set_boundary(Boundary::fixed(2));
  step.run();
  EXPECT_EQ(u.read()[0], 0.375F);
}

TEST(Stage, TakesVectorsAndViewsAndKeepsTimeTiles) {
  using Pair = Vec<float, 2>;
  Field<Pair, 2> u(device(), {20, 9}, Boundary::dirichlet(1));
  auto expected = u.clone(), s = u.clone();
  const auto rate = [](const Expr<Pair>& x) {
    return 0.125 * laplacian(x) + Pair{0, 0.25} * x(1, 0);
  };
  const Program step([&] { u += rate(stage(u + 0.5 * rate(u), u)); }, {.tile_depth = 2});
  EXPECT_THAT(step.source(2), ::testing::HasSubstr("2 steps a pass"));
  step.run(2);
  Program([&] {
    s = expected + 0.5 * rate(expected);
    expected += rate(s);
  }).run(2);
  EXPECT_EQ(u.component(1).read(), expected.component(1).read());

  Array<float> ringed(device(), Floats{1, 0, 0, 0, 5});
  auto inner = ringed.interior();
  inner = second_difference(stage(inner + 2, inner));
  EXPECT_EQ(ringed.read(), (Floats{1, -1, 0, 3, 5}));
}

void record(const Scheme& scheme, const Boundary& rule) {
  Array<float> u(Device::offline(), 16, rule);
  Program([&] { scheme(u); });
}

Scheme midpoint(Real (*rate)(const Real&)) {
  return [=](Array<float>& u) { u += dt * rate(u + 0.5 * dt * rate(u)); };
}

TEST(UnclearStage, IsRefusedWithItsLine) {
  Array<float> u(device(), 8, Boundary::fixed(1));
  u.set_name("u");
  const Real s = u + dt * laplacian(u);
  const std::string line = next_line();
  const auto heun = [&] { u = 0.5 * (u + s + dt * laplacian(s)); };
  EXPECT_TRUE(throws_with(heun, "\"u\"", "stage(e, u)", "extended(e)", line));

  u.set_boundary(Boundary::periodic());
  const Program step([&] { midpoint(central)(u); });
  u.set_boundary(Boundary::nearest());
  EXPECT_TRUE(throws_with([&] { step.run(); }, "low face of axis 0"));
}

TEST(UnclearStage, IsRefusedInEverySpelling) {
  const auto euler = [](const Real& x) { return x + dt * second_difference(x); };
  const std::vector<Scheme> schemes{
      midpoint(second_difference),
      midpoint(central),
      midpoint(muscl),
      [&](auto& u) { u = u / 3 + 2.0 / 3 * euler(0.75 * u + 0.25 * euler(euler(u))); },
      [](auto& u) {  // into another field, with a time step and a conductivity on the device
        const Scalar<float> h(u.device(), 0.1);
        auto k = u.clone(), next = u.clone();
        const auto rate = [&](const Real& x) { return k * second_difference(x) - x * x * x; };
        const Real k1 = rate(u), k2 = rate(u + h / 2 * k1), k3 = rate(u + h / 2 * k2);
        next = u + h / 6 * (k1 + 2 * k2 + 2 * k3 + rate(u + h * k3));
      },
      [](auto& u) {  // a rate in a field that has the rule of u
        auto k1 = u.clone();
        k1 = second_difference(u);
        u += dt * second_difference(u + 0.5 * dt * k1);
      },
      [](auto& u) {  // two fields
        auto v = u.clone();
        const Real u1 = u + 0.5 * dt * central(v), v1 = v + 0.5 * dt * central(u);
        u += dt * central(v1);
        v += dt * central(u1);
      },
      [](auto& u) {  // in physical units
        const Scalar<float> seconds(u.device(), 2.5e15);
        u += seconds * laplacian(u + 0.5 * seconds * laplacian(u, 1e8), 1e8);
      },
      [](auto& u) {  // in another order, and driven by another field
        const auto p = u.clone();
        const Real s = u + 0.5 * dt * (u(-1) - 2 * u + u(1)) - central(p) * p(1);
        u += dt * (s(1) - 2 * s + s(-1));
      },
      [](auto& u) {  // a reaction, and then diffusion
        const Real s = u + dt * (2 - u * u);
        u = s + dt * second_difference(s);
      },
      [](auto& u) {  // MacCormack's
        const Real predicted = u - dt * (u(1) - u);
        u = 0.5 * (u + predicted - dt * (predicted - predicted(-1)));
      }};
  for (const Scheme& scheme : schemes) {
    SCOPED_TRACE(&scheme - schemes.data());
    EXPECT_TRUE(throws_with([&] { record(scheme, Boundary::fixed(1)); }, "stage(e, u)"));
    EXPECT_NO_THROW(record(scheme, Boundary::periodic()));
  }
  EXPECT_TRUE(throws_with([] { record(midpoint(upwind), Boundary::mirror()); }, "stage(e, u)"));
}

using Step = std::function<Real(const Real&)>;

/// Each time scheme, given Euler's step.
std::vector<Scheme> schemes_of(const Step& euler) {
  const auto rate = [=](const Real& x) { return Real(euler(x) - x); };
  return {[=](auto& u) { u = euler(euler(u)); },
          [=](auto& u) { u.clone() = euler(euler(u)); },
          [=](auto& u) { u = 0.5 * (u + euler(euler(u))); },
          [=](auto& u) { u = 0.5 * u + 0.5 * euler(u) + 0.5 * rate(euler(u)); },
          [=](auto& u) { u = u + 0.5 * rate(u) + 0.5 * rate(u + rate(u)); },
          [=](auto& u) { u += rate(0.5 * (u + euler(u))); },
          [=](auto& u) { u = u / 3 + 2.0 / 3 * euler(0.75 * u + 0.25 * euler(euler(u))); },
          [=](auto& u) {
            const Real k1 = rate(u), k2 = rate(u + k1 / 2), k3 = rate(u + k2 / 2);
            u = u + k1 / 6 + k2 / 3 + k3 / 3 + rate(u + k3) / 6;
          },
          [=](auto& u) {
            auto k1 = u.clone();
            k1 = rate(u);
            u = 0.5 * (u + euler(u + k1));
          }};
}

Real lax_friedrichs(const Real& x) { return 0.5 * (x(-1) + x(1)) - 0.5 * dt * (x(1) - x(-1)); }

TEST(UnclearStage, IsRefusedHoweverTheStepIsSummed) {
  const Array<float> k(Device::offline(), 16, Boundary::mirror());
  const Array<float> source(k.device(), 16, Boundary::periodic());
  const Scalar<float> r(k.device(), 0.1);
  const std::vector<Step> steps{
      [](const Real& x) { return x + dt * second_difference(x); },
      [](const Real& x) { return x + dt * x(-1) - 2 * dt * x + dt * x(1); },
      [](const Real& x) { return dt * x(-1) + (1 - 2 * dt) * x + dt * x(1); },
      [&](const Real& x) { return (1 - 2 * r) * x + r * (x(-1) + x(1)); },
      [&](const Real& x) { return (1 - 2 * k) * x + k * (x(-1) + x(1)); },
      [&](const Real& x) { return source + 0.5 * (x(-1) + x(1)); },
      [](const Real& x) { return x + 0.1 * x(-1) - 0.2 * x + 0.1 * x(1) + 0.1 * x * (1 - x); },
      [](const Real& x) { return (1 - dt) * x + dt * x(-1); },
      lax_friedrichs,
      [](const Real& x) { return 0.5 * (x(-1) + x(1)) - 0.05 * (x(1) * x(1) - x(-1) * x(-1)); }};
  for (const Step& step : steps) {
    const std::vector<Scheme> schemes = schemes_of(step);
    for (const Scheme& scheme : schemes) {
      SCOPED_TRACE(
          fmt::format("step {}, scheme {}", &step - steps.data(), &scheme - schemes.data()));
      Array<float> u(k.device(), 16, Boundary::dirichlet(1));
      u.set_boundary(0, Side::high, Boundary::fixed(1));
      EXPECT_TRUE(throws_with([&] { Program([&] { scheme(u); }); }, "stage(e, u)"));
      EXPECT_TRUE(throws_with([&] { scheme(u); }, "stage(e, u)"));
      u.set_boundary(Boundary::periodic());
      EXPECT_NO_THROW(scheme(u));
    }
  }
}

TEST(UnclearStage, IsRefusedInFlatPredictorsAndWhereItIsWrittenOut) {
  const std::vector<Scheme> schemes{
      [](auto& u) {  // MacCormack's
        const Real predicted = (1 + dt) * u - dt * u(1);
        u = 0.5 * u + 0.5 * (1 - dt) * predicted + 0.5 * dt * predicted(-1);
      },
      [](auto& u) { u += 2 * dt * central(lax_friedrichs(u)); },  // Richtmyer's
      [](auto& u) {
        const auto half = [&] { return u + 0.5 * dt * second_difference(u); };
        u += dt * (half()(-1) - 2 * half() + half()(1));
      },
      [](auto& u) {  // two fields
        const auto v = u.clone();
        const Real v1 = v + dt * u(-1) - dt * u(1);
        u = u + dt * v1(-1) - dt * v1(1);
      }};
  for (const Scheme& scheme : schemes) {
    SCOPED_TRACE(&scheme - schemes.data());
    EXPECT_TRUE(throws_with([&] { record(scheme, Boundary::fixed(1)); }, "stage(e, u)"));
    EXPECT_NO_THROW(record(scheme, Boundary::periodic()));
  }
}

TEST(UnclearStage, IsRefusedWhereItIsMultipliedOut) {
  for (const Step& f : {Step(second_difference), Step(central)}) {
    const std::vector<Scheme> schemes{[&](auto& u) { u = u + dt * f(u) + 0.5 * dt * dt * f(f(u)); },
                                      [&](auto& u) { u = u - 1e-3 * f(u) + 0.5e-6 * f(f(u)); },
                                      [&](auto& u) {
                                        const Real k1 = dt * f(u), k2 = k1 + dt * f(k1);
                                        u += 0.5 * (k1 + k2);
                                      },
                                      [&](auto& u) {
                                        const Real a = dt * f(u), b = dt * f(a), c = dt * f(b);
                                        u = u + a + b / 2 + c / 6 + dt * f(c) / 24;
                                      }};
    for (const Scheme& scheme : schemes) {
      SCOPED_TRACE(&scheme - schemes.data());
      EXPECT_TRUE(throws_with([&] { record(scheme, Boundary::fixed(1)); }, "a rate to itself"));
      EXPECT_NO_THROW(record(scheme, Boundary::periodic()));
    }
    EXPECT_NO_THROW(record([&](auto& u) { u += dt * f(u) + 0.5 * dt * dt * f(extended(f(u))); },
                           Boundary::fixed(1)));
  }
  EXPECT_NO_THROW(
      record([](auto& u) { u += dt * laplacian(u) + 0.5 * dt * dt * laplacian(laplacian(u)); },
             Boundary::dirichlet(1)));
}

TEST(UnclearStage, IsRefusedInTheResidualOfAJacobiIterate) {
  Array<float> u(device(), Floats{1, 2, 3, 4}, Boundary::fixed(0)), r(device(), 4);
  const Array<float> f(device(), Floats(4, 1), Boundary::fixed(0));
  const Real iterate = 0.5 * (u(1) + u(-1) + f);
  EXPECT_TRUE(throws_with([&] { r = f + laplacian(iterate); }, "looks like a stage"));
  r = f + laplacian(stage(iterate, u));
  EXPECT_EQ(r.read(), (Floats{0.5, 1, -1.5, 0.5}));
}

TEST(FaceValues, OfHigherDerivativesAreNoStages) {
  const auto twice = [](const Real& x) { return laplacian(laplacian(x)); };
  const std::vector<Scheme> schemes{
      [&](auto& u) { u -= dt * twice(u); },
      [&](auto& u) { u -= dt * (laplacian(u) + twice(u) + u * derivative(u, 0)); },
      [&](auto& u) { u -= dt * (0.7 * u + 2 * laplacian(u) + twice(u) + u * u * u); }};
  for (const Scheme& scheme : schemes) EXPECT_NO_THROW(record(scheme, Boundary::fixed(1)));
}

TEST(Stage, MakesTwoLaxFriedrichsStepsOne) {
  Array<float> u(device(), Floats{0, 1, 0.5, 0.25}, Boundary::fixed(1));
  auto expected = u.clone();
  u = lax_friedrichs(stage(lax_friedrichs(u), u));
  for (int step = 0; step < 2; ++step) expected = lax_friedrichs(expected);
  EXPECT_EQ(u.read(), expected.read());
}

TEST(StoredRate, IsSeenOutsideAProgramWhileItsFieldHoldsIt) {
  Array<float> u(device(), 4, Boundary::fixed(1));
  auto k1 = u.clone(), other = u.clone();
  const std::string line = next_line();
  const auto step = [&] { u = u + dt * laplacian(u + 0.5 * dt * k1); };
  EXPECT_NO_THROW(step());
  k1 = laplacian(other);
  EXPECT_NO_THROW(step());
  k1 = laplacian(u);
  EXPECT_TRUE(throws_with(step, "stage(e, u)", line));
  EXPECT_TRUE(throws_with(step, "stage(e, u)", line));
  k1.write(Floats(4));
  EXPECT_NO_THROW(step());

  u = 0;
  k1 = laplacian(u);
  u = u + dt * laplacian(stage(u + 0.5 * dt * k1, u));
  EXPECT_EQ(u.read(), (Floats{0.1875, 0.03125, 0.03125, 0.1875}));
}

TEST(StoredRate, KeepsNoFieldAlive) {
  Array<float> u(device(), 4, Boundary::fixed(1));
  auto k1 = u.clone();
  std::weak_ptr<detail::Grid> grid;
  {
    const auto source = u.clone();
    grid = detail::Inside::handle(source)->grid;
    k1 = laplacian(u) + source;
  }
  device().wait();
  EXPECT_TRUE(grid.expired());
  EXPECT_TRUE(throws_with([&] { u += dt * laplacian(u + 0.5 * dt * k1); }, "stage(e, u)"));
}

TEST(StoredRate, IsNoSlopeOrDepthOrPotential) {
  const std::vector<Scheme> schemes{[](auto& u) {
                                      auto slope = u.clone();
                                      slope = minmod(u - u(-1), u(1) - u);
                                      const Real face = u + 0.5 * slope;
                                      u -= dt * (face - face(-1));
                                    },
                                    [](auto& u) {
                                      auto slope = u.clone();
                                      slope = 0.5 * (u(1) - u(-1));
                                      const Real left = u + 0.5 * slope, right = u - 0.5 * slope;
                                      const Real flux = 0.75 * left(-1) + 0.25 * right;
                                      u -= dt * (flux(1) - flux);
                                    },
                                    [](auto& u) {
                                      auto slope = u.clone();
                                      slope = u - u(-1);
                                      const Real face = u + 0.5 * slope;
                                      u -= dt * (face - face(-1));
                                    },
                                    [](auto& h) {
                                      auto bottom = h.clone(), flow = h.clone();
                                      for (int step = 0; step < 2; ++step) {
                                        h += dt * central(flow);
                                        flow += dt * central(h + bottom);
                                        flow += dt * central(bottom + h);
                                        h += dt * second_difference(h + bottom);
                                      }
                                    },
                                    [](auto& c) {
                                      auto curvature = c.clone();
                                      curvature = laplacian(c);
                                      c += 0.02 * laplacian(c * c * c - c - 0.5 * curvature);
                                    }};
  for (const Scheme& scheme : schemes) {
    for (const Boundary& rule : {Boundary::mirror(), Boundary::nearest(), Boundary::fixed(1)}) {
      SCOPED_TRACE(&scheme - schemes.data());
      Array<float> u(Device::offline(), 16, rule);
      EXPECT_NO_THROW(scheme(u));
      EXPECT_NO_THROW(record(scheme, rule));
    }
  }
}

TEST(UnclearStage, IsNoneWhereBothMeaningsAgree) {
  EXPECT_NO_THROW(record(
      schemes_of([](const Real& x) { return dt * x(-1) + (1 - 2 * dt) * x + dt * x(1); }).front(),
      Boundary::mirror()));
  for (const Boundary& rule : {Boundary::mirror(), Boundary::dirichlet(3), Boundary::neumann(2)})
    EXPECT_NO_THROW(record(midpoint(second_difference), rule));
  EXPECT_NO_THROW(record(midpoint(upwind), Boundary::fixed(1)));
}

/// Against the same statements on a field that holds its ghost cells.
TEST(FaceValues, KeepTheirFormulaOnTheGhostCells) {
  const auto by_faces = [](const std::function<Real(const Real&)>& face) {
    return [=](const Real& u) { return Real(u - dt * (face(u) - face(u)(-1))); };
  };
  const std::vector<std::function<Real(const Real&)>> steps{
      by_faces([](const Real& u) { return 0.5 * (u + u(1)); }),
      by_faces([](const Real& u) { return 1.5 * u - 0.5 * u(-1); }),
      by_faces([](const Real& u) { return u + 0.5 * (u - u(-1)); }),
      by_faces([](const Real& u) { return u + 0.375 * (u(1) - u); }),
      by_faces([](const Real& u) { return u + 0.25 * ((u - u(-1)) + (u(1) - u)); }),
      by_faces([](const Real& u) { return u + 0.5 * minmod(u - u(-1), u(1) - u); }),
      [](const Real& u) {
        const Real left = u + 0.5 * (u - u(-1)), right = u - 0.5 * (u(1) - u);
        const Real flux = 0.5 * (left(-1) + right) - 0.25 * (right - left(-1));
        return u - dt * (flux(1) - flux);
      },
      [](const Real& u) { return u + dt * muscl(u); },
      by_faces([](const Real& u) { return 0.5 * (u + u(1)) - 0.5 * dt * (u(1) - u); }),
      by_faces([](const Real& u) { return 0.75 * u + 0.375 * u(1) - 0.125 * u(-1); }),
      [](const Real& u) {  // to the faces and back
        const Real face = 0.5 * (u + u(1)) - dt * (u(1) - u);
        return 0.5 * (face + face(-1)) - dt * (face - face(-1));
      },
      [](const Real& u) {
        const Real widened = max(u, max(u(-1), u(1)));
        return max(widened, max(widened(-1), widened(1)));
      },
      [](const Real& u) { return u - 0.0625 * laplacian(laplacian(u)); },
      [](const Real& u) { return u + dt * laplacian(u) - 0.03125 * laplacian(laplacian(u)); },
      [](const Real& u) { return u + dt * central(u) + 0.125 * central(central(u)); },
      [](const Real& c) {
        return c + 0.0625 * laplacian(4 * c * c * c - 6 * c * c + 2 * c - 0.5 * laplacian(c));
      },
      [](const Real& c) { return c + 0.0625 * laplacian(c * c * c - c - 0.5 * laplacian(c)); }};
  const Floats cells{0.5, 0.25, 1, 0.75, 0, 0.125};
  Floats padded{1, 1, 0.5, 0.25, 1, 0.75, 0, 0.125, 0.125, 0};  // fixed(1), and then a mirror
  Array<float> u(device(), cells, Boundary::mirror()), ringed(device(), padded);
  u.set_boundary(0, Side::low, Boundary::fixed(1));
  const auto count = std::ssize(steps);
  Field<float, 2> got(device(), {6, count}), expected(device(), {6, count});
  Program([&] {
    for (int k = 0; k < count; ++k) {
      got.slice(1, k) = steps[k](u);
      expected.slice(1, k) = steps[k](ringed.interior(2));
    }
  }).run();
  EXPECT_EQ(got.read(), expected.read());
}

TEST(FaceValues, OfCahnHilliardBetweenMirrorsKeepTheMass) {
  const Floats cells = tabulate<float>(24, [](int i) { return std::sin(i * i); });
  Array<float> c(device(), cells, Boundary::mirror());
  auto expected = c.clone(), potential = c.clone();
  const auto mu = [](const Real& x) { return x * x * x - x - 0.5 * laplacian(x); };
  Program([&] {
    c += 0.02 * laplacian(mu(c));
    potential = mu(expected);
    expected += 0.02 * laplacian(potential);
  }).run(20);
  EXPECT_THAT(c.read(), Pointwise(FloatNear(1e-5), expected.read()));
  EXPECT_NO_THROW(record([&](auto& x) { x += 0.02 * laplacian(mu(x + 0.01 * laplacian(mu(x)))); },
                         Boundary::mirror()));
}

TEST(ShiftedIndex, WrapsOnAPeriodicAxisOnly) {
  using Indices = std::vector<std::int64_t>;
  Field<float, 2> u(device(), {4, 1}, Boundary::nearest());
  for (const Side side : {Side::low, Side::high}) u.set_boundary(0, side, Boundary::periodic());
  Field<std::int64_t, 2> out(device(), {4, 1});
  const auto values = [&](const Index& index) { return (out = index).read(); };
  EXPECT_EQ(values(u.index(0)(1, 0)), (Indices{1, 2, 3, 0}));
  EXPECT_EQ(values(u.index(0)(-9, 0)), (Indices{3, 0, 1, 2}));
  EXPECT_EQ(values(u.index(0) + 1), (Indices{1, 2, 3, 4}));
  EXPECT_EQ(values(u.index(1)(0, -1)), (Indices{-1, -1, -1, -1}));
  out.view({0, 0}, {2, 1}) = u.view({1, 0}, {3, 1}).index(0)(2, 0);
  EXPECT_EQ(out.read(), (Indices{2, -1, -1, -1}));
}

TEST(ShiftedIndex, LetsAFluxThatVariesKeepTheMass) {
  for (const int depth : {1, 3}) {
    Field<int, 2> u(device(), {33, 20}, Boundary::periodic());
    u = 1000;
    const auto advect = [&] {
      const auto along_x = u * cast<int>(u.index(0) + 1) / 128;
      const auto along_y = cast<int>(random_bits(1, u.index(0) + 33 * u.index(1)) % 16);
      u += along_x(-1, 0) - along_x + along_y(0, 1) - along_y;
    };
    Program(advect, {.tile_depth = depth}).run(6);
    EXPECT_EQ(sum(u).get(), 33 * 20 * 1000);
    EXPECT_GT(max(u).get(), 1100);
  }
}

}  // namespace
}  // namespace heddle::test
