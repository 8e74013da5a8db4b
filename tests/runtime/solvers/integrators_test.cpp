// The time integrators: their orders, what they step, what they cost and what they refuse.
#include <gmock/gmock.h>

#include <cmath>
#include <heddle/heddle.hpp>
#include <numbers>

#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle::test::integrators {

struct Oscillator {
  float position;
  float speed;
};
HEDDLE_STRUCT(Oscillator, position, speed);
struct Counted {
  float mass;
  int count;
};
HEDDLE_STRUCT(Counted, mass, count);

namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;
using Real = Expr<float>;
using Precise = Expr<double>;

enum class Method { heun, ssp_rk3, rk4, low_storage_rk4, dormand_prince };

Real decay(const Real& u) { return -u; }
Real diffuse(const Real& u) { return laplacian(u); }

int kernels_in(const std::string& source) {
  int count = 0;
  for (std::size_t at = 0; (at = source.find("__kernel", at)) != std::string::npos; ++at) ++count;
  return count;
}

class Order : public ::testing::TestWithParam<std::pair<Method, int>> {
 protected:
  void SetUp() override { SKIP_WITHOUT_DOUBLE(); }

  /// One step of `dt` from the time `t`. The rate takes that after the two other unknowns.
  template <class U, class V, class Rate>
  static void step(U& u, V& v, Scalar<double>& t, const Scalar<double>& dt, const Rate& rate) {
    const auto with_time = [&](const Precise& a, const Precise& b, const Precise& now) {
      return std::tuple_cat(rate(a, b, now), std::tuple{1});
    };
    switch (GetParam().first) {
      case Method::heun: return heun(std::tie(u, v, t), dt, with_time);
      case Method::ssp_rk3: return ssp_rk3(std::tie(u, v, t), dt, with_time);
      case Method::rk4: return rk4(std::tie(u, v, t), dt, with_time);
      case Method::low_storage_rk4: return low_storage_rk4(std::tie(u, v, t), dt, with_time);
      case Method::dormand_prince:
        Scalar<double> tried = dt;
        dormand_prince(std::tie(u, v), t, tried, HUGE_VAL,
                       [&](const Precise& a, const Precise& b) { return rate(a, b, t); },
                       {.relative = 0.5, .absolute = 1});
    }
  }
};

// One wall reads the time, and the other an unknown. The solution is exact in space.
TEST_P(Order, ShowsOnHeatBetweenMovingWalls) {
  constexpr int n = 6;
  constexpr double k = std::numbers::pi / 3;  // the Laplacian of sin(k x) is -sin(k x)
  const auto exact = [](double x, double t) {
    return t + 0.5 * (x * x - 0.25) + std::exp(-t) * std::sin(k * x);
  };
  Scalar<double> t(device()), dt(device()), wall(device());
  Array<double> u(device(), n);
  u.set_boundary(0, Side::low, Boundary::dirichlet(t));
  u.set_boundary(0, Side::high, Boundary::fixed(wall));
  const Program program([&] {
    step(u, wall, t, dt, [&](const Precise& heat, const Precise& /*wall*/, const Precise& now) {
      return std::tuple{laplacian(heat), 1 - std::sin(k * (n + 0.5)) * exp(-now)};
    });
  });
  const auto error_in = [&](int steps) {
    std::vector<double> cells(n);
    for (int i = 0; i < n; ++i) cells[i] = exact(i + 0.5, 0);
    u.write(cells);
    wall = exact(n + 0.5, 0);
    t = 0;
    dt = 1.0 / steps;
    program.run(steps);
    cells = u.read();
    double error = 0;
    for (int i = 0; i < n; ++i) error = std::max(error, std::abs(cells[i] - exact(i + 0.5, 1)));
    return error;
  };
  EXPECT_NEAR(std::log2(error_in(32) / error_in(64)), GetParam().second, 0.15);
}

TEST_P(Order, ShowsOnNonlinearEquationsThatRunAtOnce) {
  if (GetParam().first == Method::dormand_prince) {
    SKIP_UNLESS_FULL();  // each stage builds its own kernels
  }
  Scalar<double> t(device()), dt(device()), integral(device());
  Array<double> u(device(), 3);
  const auto error_in = [&](int steps) {
    u = 1;
    t = 0;
    integral = 0;
    dt = 1.0 / steps;
    for (int i = 0; i < steps; ++i) {
      step(u, integral, t, dt, [](const Precise& y, const Precise& /*sum*/, const Precise& now) {
        return std::tuple{-2 * now * y * y, Precise(sum(y))};
      });
    }
    return std::abs(u.read()[1] - 0.5) + std::abs(integral.get() - 0.75 * std::numbers::pi);
  };
  EXPECT_NEAR(std::log2(error_in(32) / error_in(64)), GetParam().second, 0.25);
}

INSTANTIATE_TEST_SUITE_P(Integrators, Order,
                         ::testing::Values(std::pair{Method::heun, 2},
                                           std::pair{Method::ssp_rk3, 3}, std::pair{Method::rk4, 4},
                                           std::pair{Method::low_storage_rk4, 4},
                                           std::pair{Method::dormand_prince, 5}));

TEST(Integrators, StepFieldsOfAnyFloatingCell) {
  Array<half> halves(device(), 4);
  Array<Vec<float, 2>> vectors(device(), 4);
  Field<Oscillator, 2> structs(device(), {2, 2});
  Array<Counted> counted(device(), 4);
  halves = 1;
  vectors = {1, 0};
  structs = {1, 0};
  counted = {1, 7};
  Program([&] {
    rk4(std::forward_as_tuple(halves, vectors, structs, counted.member(&Counted::mass)), 0.125,
        [&](auto h, auto v, auto s, auto mass) {
          return std::tuple{-h, vec(v[1], -v[0]), Expr<Oscillator>{s.speed, -s.position},
                            -mass * cast<float>(counted.member(&Counted::count) - 6)};
        });
  }).run(8);
  EXPECT_NEAR(halves.read()[3], std::exp(-1), 1e-3);
  EXPECT_NEAR(vectors.read()[3][1], -std::sin(1), 1e-5);
  EXPECT_NEAR(structs.read()[3].position, std::cos(1), 1e-5);
  EXPECT_NEAR(counted.read()[3].mass, std::exp(-1), 1e-5);
  EXPECT_EQ(counted.read()[3].count, 7);
}

TEST(Integrators, ShowEachViewTheStagesOfItsNeighbours) {
  const std::vector<float> start{0, 1, 4, 2, 0, 3, 1, 5};
  Array<float> whole(device(), start, Boundary::fixed(1));
  Array<float> split(device(), start, Boundary::fixed(1));
  Program([&] {
    ssp_rk3(whole, 0.25, diffuse);
    ssp_rk3(std::tuple{split.view(0, 3), split.view(3, 8)}, 0.25, [](const Real& a, const Real& b) {
      return std::pair{diffuse(a), diffuse(b)};
    });
  }).run(2);
  EXPECT_THAT(split.read(), Pointwise(FloatNear(1e-6), whole.read()));
}

TEST(Integrators, TakeTheStepThatWasGivenAtTheStart) {
  Scalar<float> t(device(), 0.75);
  const auto to_the_end = [&] { heun(t, 1 - t, [](const Real& /*t*/) { return 1; }); };
  to_the_end();
  EXPECT_EQ(t.get(), 1);
  t = 0.75;
  Program(to_the_end).run();
  EXPECT_EQ(t.get(), 1);
}

TEST(Integrators, LetTheRateFillFieldsAndRunPrograms) {
  Scalar<float> t(device());
  Array<float> u(device(), 4), source(device(), 4), work(device(), 4);
  const Program light([&] { for_each(4, [&](Index i) { source[i] = cos(t); }); });
  Program([&] {
    rk4(std::tie(u, t), 0.125, [&](const Real& x, const Real& /*t*/) {
      light.run();
      work = source - x;
      return std::tuple{Real(work), 1};
    });
  }).run(8);
  EXPECT_NEAR(u.read()[0], 0.5 * (std::sin(1) + std::cos(1) - std::exp(-1)), 1e-5);
}

TEST(Integrators, DoNotMistakeAFaceValueForAStage) {
  const Device offline = Device::offline();
  Array<float> u(offline, 64, Boundary::dirichlet(1));
  Scalar<float> t(offline), dt(offline);
  const auto burgers = [](const Real& x) {
    const Real left = x - x(-1), right = x(1) - x;
    const Real face =
        x + 0.5 * select(left * right > 0, select(abs(left) < abs(right), left, right), 0);
    return 0.5 * ((face * face)(-1) - face * face);
  };
  const auto each = [&] {
    heun(u, 0.1, burgers);
    ssp_rk3(u, 0.1, burgers);
    rk4(u, 0.1, burgers);
    low_storage_rk4(u, 0.1, burgers);
    dormand_prince(u, t, dt, 1, burgers);
  };
  EXPECT_NO_THROW(each());
  EXPECT_NO_THROW(Program(each).source());
}

TEST(Integrators, TileAnRk4StepAsOneKernel) {
  Field<float, 2> u(Device::offline(DeviceKind::gpu), {4096, 4096}, Boundary::dirichlet(0));
  const std::string source = Program([&] { rk4(u, 0.1, diffuse); }).source(8);
  EXPECT_EQ(kernels_in(source), 1);
  EXPECT_THAT(source, ::testing::HasSubstr("__local"));
}

TEST(Integrators, NeedOneExtraCopyForLowStorage) {
  const Device own = Device::best();
  Array<float> u(own, 1 << 18, Boundary::mirror());
  const std::int64_t copy = 4 * u.size(), before = own.allocated_bytes();
  const Program step([&] { low_storage_rk4(u, 0.1, diffuse); });
  EXPECT_EQ((own.allocated_bytes() - before) / copy, 1);
  step.run();
  own.wait();
  EXPECT_LE((own.allocated_bytes() - before) / copy, 3);  // each of the two has a second buffer
}

TEST(Integrators, RefuseBadInput) {
  Array<float> u(device(), 12), other(device(), 5);
  Array<Counted> counted(device(), 4);
  Scalar<float> s(device());
  u.set_name("u");
  const auto both = [](const Real& a, const Real& b) { return std::tuple{a, b}; };
  const std::string line = next_line();
  EXPECT_TRUE(throws_with([&] { rk4(std::tie(u, u), 1, both); }, "\"u\"", "twice", line));
  const auto step_views = [&](int first, int step) {
    const Program unused([&] {
      rk4(std::tuple{u.view(0, 12, 4), u.view(first, 12, step)}, 1, both);
    });
  };
  EXPECT_TRUE(throws_with([&] { step_views(2, 3); }, "overlaps"));
  step_views(1, 2);
  step_views(9, 1);
  EXPECT_TRUE(throws_with([&] { rk4(u, 1, [&](auto) { return -other; }); }, "the rate of", "(5)"));
  EXPECT_TRUE(throws_with([&] { rk4(s, 1, [&](auto) { return -other; }); }, "sum()"));
  EXPECT_TRUE(throws_with([&] { rk4(u, u, decay); }, "dt must be one value"));
  EXPECT_TRUE(throws_with([&] { rk4(u, NAN, decay); }, "dt is NaN"));
  EXPECT_TRUE(throws_with([&] { rk4(u, HUGE_VAL, decay); }, "dt is infinite"));
  EXPECT_TRUE(throws_with([&] { rk4(counted, 1, [](auto c) { return c; }); }, "only floating"));
}

TEST(Integrators, RefuseARateThatWouldMissAStage) {
  Scalar<float> wall(device());
  Array<float> u(device(), 8, Boundary::fixed(wall));
  const auto captures = [&] { rk4(u, 1, [&](auto) { return -u; }); };
  EXPECT_TRUE(throws_with([&] { Program{captures}; }, "use the rate's argument"));
  const auto sets_wall = [&] {
    rk4(u, 1, [&](const Real& x) {
      wall = 2;
      return diffuse(x);
    });
  };
  EXPECT_TRUE(throws_with(sets_wall, "too late for the boundary rule"));
  EXPECT_TRUE(throws_with([&] { Program{sets_wall}; }, "too late for the boundary rule"));
  const auto sets_unknown = [&] { rk4(u, 1, [&](auto) { return Real(u = 0); }); };
  EXPECT_TRUE(throws_with([&] { Program{sets_unknown}; }, "being integrated"));
}

/// u' = u * u - sink * sqrt(u)
class StepControlTest : public ::testing::Test {
 protected:
  struct Problem {
    Array<float> u{device(), 5};
    Scalar<float> t{device()}, dt{device()}, end{device()}, sink{device()};
    Scalar<bool> is_done{device()};
    Program attempt{[this] {
      is_done = dormand_prince(u, t, dt, end, [&](const Real& y) { return y * y - sink * sqrt(y); },
                               {.relative = 1e-5, .largest_step = 2});
    }};

    void start(double value, double step, double end_time, double strength = 0) {
      u = value;
      t = 0;
      dt = step;
      end = end_time;
      sink = strength;
    }
  };
  /// Shared, so that its kernels are built once.
  static void SetUpTestSuite() { p = std::make_unique<Problem>(); }
  static void TearDownTestSuite() { p.reset(); }
  static inline std::unique_ptr<Problem> p;
};

TEST_F(StepControlTest, StopsExactlyAtTheEndAndGoesOnFromThere) {
  p->start(1, 1e-6, 0.7);
  p->attempt.run(3);
  EXPECT_FALSE(p->is_done.get());
  p->attempt.run(30);
  EXPECT_TRUE(p->is_done.get());
  EXPECT_EQ(p->t.get(), 0.7F);
  const float value = p->u.read()[0], step = p->dt.get();
  EXPECT_NEAR(value, 1 / 0.3, 2e-4);
  p->attempt.run(5);
  EXPECT_EQ(p->u.read()[0], value);
  EXPECT_EQ(p->dt.get(), step);
  p->end = 0.9;
  p->attempt.run(15);
  EXPECT_EQ(p->t.get(), 0.9F);
  EXPECT_NEAR(p->u.read()[0], 10, 2e-3);
}

TEST_F(StepControlTest, RejectsALongStepEvenIfItGivesNan) {
  for (const double sink : {0, 8}) {
    p->start(1, 0.9, 10, sink);
    p->attempt.run();
    EXPECT_EQ(p->t.get(), 0);
    EXPECT_EQ(p->u.read()[4], 1);
    EXPECT_LT(p->dt.get(), 0.5);
    p->attempt.run(4);
    EXPECT_GT(p->t.get(), 0);
  }
}

TEST_F(StepControlTest, KeepsBelowTheLargestStep) {
  p->start(0, 100, 1000);
  p->attempt.run(3);
  EXPECT_EQ(p->t.get(), 6);
}

TEST_F(StepControlTest, ThrowsAtTheNextWaitIfItCannotGoOn) {
  for (const double value : {double{NAN}, -1.0}) {
    p->start(value, 0.1, 1, 1);
    p->attempt.run();
    EXPECT_TRUE(wait_throws(device(), "NaN or infinite", "integrators_test.cpp"));
  }
  for (const double step : {0.0, -1.0, double{NAN}}) {
    p->start(1, step, 1);
    p->attempt.run();
    EXPECT_TRUE(wait_throws(device(), "not a positive number"));
    EXPECT_EQ(p->u.read()[0], 1);
  }
  p->start(1, 0.1, 2);  // u is infinite at the time 1
  p->attempt.run(300);
  EXPECT_TRUE(wait_throws(device(), "too small to advance the time"));
  EXPECT_NEAR(p->t.get(), 1, 1e-4);
}

TEST_F(StepControlTest, RefusesBadInput) {
  const auto with = [](const StepControl& control) {
    return [=] { dormand_prince(p->u, p->t, p->dt, 1, decay, control); };
  };
  EXPECT_TRUE(throws_with(with({.relative = 1e-9}), "relative", "float", "integrators_test.cpp"));
  EXPECT_TRUE(throws_with(with({.relative = NAN}), "relative"));
  EXPECT_TRUE(throws_with(with({.absolute = 0}), "absolute"));
  EXPECT_TRUE(throws_with(with({.largest_step = -1}), "largest step"));
  EXPECT_TRUE(throws_with([] { dormand_prince(p->u, p->t, p->t, 1, decay); }, "both"));
  EXPECT_TRUE(throws_with([] { dormand_prince(p->t, p->t, p->dt, 1, decay); }, "leave it out"));
  EXPECT_TRUE(throws_with([] { dormand_prince(p->u, p->t, p->dt, NAN, decay); }, "end time"));
}

}  // namespace
}  // namespace heddle::test::integrators
