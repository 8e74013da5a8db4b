// The boundary rules of fields that have cells on the wall, or cells of many sizes.
#include <gmock/gmock.h>

#include "domains.hpp"
#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

std::vector<Device> both_architectures() {
  if (on_llvmpipe()) return {device()};
  return {device(), detail::reopen(device(), [](detail::Target& target) {
            using enum detail::Architecture;
            target.architecture = target.architecture == cpu ? gpu : cpu;
          })};
}

/// The cells 1, 2, 4 and 8, half a unit apart, from 7 before them to 7 after.
std::vector<float> with_ghosts(const Boundary& low, const Boundary& high, int reach = 7) {
  Array<float> u(device(), Domain(Axis(3, 0, 1.5)).nodes());
  u.set_boundary(0, Side::low, low);
  u.set_boundary(0, Side::high, high);
  u.write({1, 2, 4, 8});
  Field<float, 2> rows(device(), {4, 2 * reach + 1});
  Program([&] {
    for (int shift = -reach; shift <= reach; ++shift) rows.slice(1, shift + reach) = u(shift);
  }).run();
  const std::vector<float> all = rows.read();
  std::vector<float> line(4 + 2 * reach);
  for (std::size_t i = 0; i < all.size(); ++i) line[i / 4 + i % 4] = all[i];
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(line[i / 4 + i % 4], all[i]) << i;
  return line;
}

TEST(Walls, RulesActAboutTheWallCell) {
  using B = Boundary;
  EXPECT_THAT(with_ghosts(B::mirror(), B::mirror()),
              ElementsAre(2, 1, 2, 4, 8, 4, 2, 1, 2, 4, 8, 4, 2, 1, 2, 4, 8, 4));
  EXPECT_THAT(
      with_ghosts(B::dirichlet(0), B::dirichlet(10)),
      ElementsAre(-22, -20, -18, -16, -10, -4, -2, 0, 2, 4, 10, 16, 18, 20, 22, 24, 30, 36));
  EXPECT_THAT(with_ghosts(B::neumann(1), B::fixed(9), 4),
              ElementsAre(13, 11, 6, 3, 1, 2, 4, 8, 9, 9, 9, 9));
  EXPECT_THAT(with_ghosts(B::extrapolate(1), B::robin(1, 2, 10), 2),
              ElementsAre(-1, 0, 1, 2, 4, 8, 5, 4));
}

TEST(Walls, ADirichletCellHoldsItsValue) {
  const Domain line(Axis(3, 0, 3));
  Scalar<float> inflow(device(), 5);
  Array<float> u(device(), line.faces(0), Boundary::dirichlet(0)), p(device(), line.cells());
  u.set_boundary(0, Side::low, Boundary::dirichlet(inflow));
  u.write({1, 1, 1, 1});
  p = difference(u, 0);
  EXPECT_THAT(p.read(), ElementsAre(-4, 0, -1));
  u -= difference(p, 0);  // which needs no rule for p
  EXPECT_THAT(u.read(), ElementsAre(5, -3, 2, 0));
  inflow = 7;
  EXPECT_EQ(sum(u).get(), 6);
  u.view(0, 2) = 1;
  EXPECT_THAT(u.clone().read(), ElementsAre(7, 1, 2, 0));

  Array<float> free(device(), line.faces(0));
  const auto after_a_held_one = [&] {
    const Expr slope = difference(p, 0);
    u = slope;
    free = slope;
  };
  EXPECT_TRUE(
      throws_with([&] { Program(after_a_held_one).run(); }, "no boundary rule", "Dirichlet wall"));
}

TEST(Walls, TransfersAndSwapsMoveTheirMemoryInAnyLayout) {
  const Domain line(Axis(3, 0, 3));
  Array<float> u(device(), line.faces(0), Boundary::dirichlet(9), Layout::blocked(4));
  Array<float> v(device(), line.faces(0));
  u.write({1, 2, 3, 4});
  swap(u, v);
  EXPECT_THAT(u.read(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(v.read(), ElementsAre(1, 2, 3, 4));
}

enum class Rule : std::uint8_t { dirichlet, neumann, robin, mirror };

/// Solves u'' = f with the rule at 0 and a Dirichlet wall at 1, and gives the largest error.
double error_of_a_solve(Rule rule, bool on_faces, bool is_stretched, int cells) {
  const Domain line(unit_axis(cells, is_stretched));
  const double phase = rule == Rule::mirror ? 0 : 0.7, value = std::cos(phase),
               outward = 2 * std::sin(phase);
  const std::array rules{Boundary::dirichlet(value), Boundary::neumann(outward),
                         Boundary::robin(2, 3, 2 * value + 3 * outward), Boundary::mirror()};
  Array<double> u(device(), on_faces ? line.faces(0) : line.cells());
  u.set_boundary(0, Side::low, rules[static_cast<int>(rule)]);
  u.set_boundary(0, Side::high, Boundary::dirichlet(std::cos(2 + phase)));
  Array<double> error(device(), u.shape()), residual(device(), u.shape());
  Program([&] {
    const auto x = position(u, 0), exact = cos(2 * x + phase), width = (x(1) - x(-1)) / 2;
    const auto volume = on_faces ? width : cell_width(u, 0);
    const auto lower = 1 / (volume * (x - x(-1))), upper = 1 / (volume * (x(1) - x));
    solve_tridiagonal(u, lower, -lower - upper, upper, -4 * exact, 0);
    error = u - exact;
    residual = laplacian(u) + 4 * exact;
  }).run();
  // The solve and a stencil agree on the ghost cells.
  const int first = on_faces && rule == Rule::dirichlet ? 1 : 0;
  EXPECT_LT(largest_of(residual.view(first, cells).read()), 1e-9);
  return largest_of(error.read());
}

TEST(Walls, EachRuleIsOfSecondOrder) {
  SKIP_WITHOUT_DOUBLE();
  for (const Rule rule : {Rule::dirichlet, Rule::neumann, Rule::robin, Rule::mirror}) {
    const int usual_form = rule == Rule::neumann ? 2 : rule == Rule::mirror ? 1 : 3;
    for (const int form : {0, 1, 2, 3}) {
      const bool on_faces = form % 2 == 1, is_stretched = form >= 2;
      if (!is_full_run() && form != usual_form) continue;
      SCOPED_TRACE(testing::Message() << "rule " << static_cast<int>(rule) << ", form " << form);
      const double coarse = error_of_a_solve(rule, on_faces, is_stretched, 24),
                   fine = error_of_a_solve(rule, on_faces, is_stretched, 48);
      EXPECT_NEAR(std::log2(coarse / fine), 2, 0.2);
    }
  }
}

TEST(Walls, ExtrapolationShowsItsOrderOnAStretchedGrid) {
  SKIP_WITHOUT_DOUBLE();
  const auto errors = [](int cells) {
    const Domain line(unit_axis(cells, true));
    Array<double> faces(device(), line.faces(0), Boundary::extrapolate(2));
    Array<double> centres(device(), line.cells(), Boundary::extrapolate(4));
    Program([&] {
      for (Array<double>* u : {&faces, &centres}) {
        *u = exp(position(*u, 0));
        *u = (*u)(-2) - exp(position(*u, 0)(-2));
      }
    }).run();
    return std::array{largest_of(faces.read()), largest_of(centres.read())};
  };
  const auto coarse = errors(64), fine = errors(128);
  for (const int k : {0, 1}) EXPECT_NEAR(std::log2(coarse[k] / fine[k]), 3 + 2 * k, 0.3);
}

TEST(Walls, AnIterativeSolveHoldsThem) {
  SKIP_UNLESS_FULL();
  const Domain line(unit_axis(12, true));
  Array<float> u(device(), line.faces(0));
  u.set_boundary(Boundary::dirichlet(1 + position(u, 0) * position(u, 0)));
  solve_linear(
      u, [](auto x) { return laplacian(x); }, 2);
  EXPECT_LT(max(abs(u - 1 - position(u, 0) * position(u, 0))).get(), 1e-4);
  EXPECT_EQ(u.read().back(), 2);
}

TEST(Walls, ALineSolveKeepsTheWallsOfEveryAxis) {
  const Domain box(Axis(4, 0, 1), Axis(2, 0, 1));
  Field<float, 2> u(device(), box.nodes(), Boundary::dirichlet(1));
  u.set_boundary(0, Side::high, Boundary::extrapolate(2));
  solve_tridiagonal(u, 1, 2, 1, 4 + 8 * cast<float>(u.index(0)), 0);
  const std::vector<float> expected{1, 1, 1, 1, 1, 1, 3, 5, 7, 9, 1, 1, 1, 1, 1};
  EXPECT_THAT(u.read(), Pointwise(FloatNear(1e-4), expected));
}

/// Yee's scheme in a metal box, or between magnetic mirrors along y, with differences of order 4.
struct Cavity {
  static constexpr int nx = 37, ny = 22;

  explicit Cavity(const Device& on)
      : e(on, box.nodes(), Boundary::dirichlet(0)),
        hx(on, box.faces(0), Boundary::mirror()),
        hy(on, box.faces(1), Boundary::mirror()) {
    for (const Side side : {Side::low, Side::high}) {
      e.set_boundary(1, side, Boundary::mirror());
      hx.set_boundary(1, side, Boundary::dirichlet(0));
    }
  }
  void step() {
    hx -= dt * difference(e, 1, 4);
    hy += dt * difference(e, 0, 4);
    e += dt * (difference(hy, 0, 4) - difference(hx, 1, 4));
  }

  static constexpr double dt = 0.01;
  Domain<2> box{Axis(nx, 0, 1), Axis(ny, 0, 1)};
  Field<float, 2> e, hx, hy;
};

TEST(Walls, ACavityRingsAtItsDiscreteFrequencyInAnySchedule) {
  constexpr double pi = std::numbers::pi;
  constexpr int steps = 12;
  const auto wavenumber = [](double k, int cells) {
    return cells * (27 * std::sin(k / cells / 2) - std::sin(3 * k / cells / 2)) / 12;
  };
  const double k = std::hypot(wavenumber(3 * pi, Cavity::nx), wavenumber(2 * pi, Cavity::ny));
  const double angle = 2 * std::asin(k * Cavity::dt / 2);
  std::vector<float> start, expected;
  for (int y = 0; y <= Cavity::ny; ++y) {
    for (int x = 0; x <= Cavity::nx; ++x) {
      const double mode = std::sin(3 * pi * x / Cavity::nx) * std::cos(2 * pi * y / Cavity::ny);
      start.push_back(static_cast<float>(x % Cavity::nx == 0 ? 99 : mode));
      expected.push_back(
          static_cast<float>(mode * std::cos(angle * (steps + 0.5)) / std::cos(angle / 2)));
    }
  }
  for (const Device& on : both_architectures()) {
    for (const int depth : {1, 2}) {
      Cavity cavity(on);
      cavity.e.write(start);
      Program step([&] { cavity.step(); }, {.tile_depth = depth});
      if (depth > 1) {
        EXPECT_THAT(step.source(steps), HasSubstr("2 steps a pass"));
      }
      step.run(steps);
      EXPECT_THAT(cavity.e.read(), Pointwise(FloatNear(1e-5), expected)) << depth;
    }
  }
}

TEST(Walls, TilesChangeNoBitOnAStretchedGrid) {
  const Domain box(unit_axis(21, true), unit_axis(13, true));
  for (const Device& on : both_architectures()) {
    const auto result = [&](int depth) {
      Field<float, 2> u(on, box.faces(0), Boundary::robin(1, 2, 3));
      Field<float, 2> heat(on, box.cells(), Boundary::neumann(2));
      u.set_boundary(0, Side::high, Boundary::dirichlet(1 + position(u, 1)));
      Program step(
          [&] {
            u += 1e-4 * (laplacian(u) + average(heat, 0));
            heat += 1e-4 * difference(difference(heat, 0) - u * average(heat, 0), 0);
          },
          {.tile_depth = depth});
      EXPECT_EQ(step.source(4).find("steps a pass") != std::string::npos, depth > 1);
      step.run(4);
      return std::pair(u.read(), heat.read());
    };
    EXPECT_EQ(result(2), result(1));
  }
}

TEST(Walls, StagesAndIntegratorsHoldThem) {
  SKIP_WITHOUT_DOUBLE();
  // A string whose end is shaken: u = sin(t - x), and the strain is -cos(t - x).
  const auto error = [](int cells, bool at_once) {
    const Domain line(unit_axis(cells, true));
    Scalar<double> t(device());
    Array<double> u(device(), line.faces(0)), strain(device(), line.cells());
    u.set_boundary(Boundary::dirichlet(sin(t - position(u, 0))));
    u = sin(-position(u, 0));
    strain = -sin(-position(strain, 0));
    const auto advance = [&] {
      rk4(std::tie(u, strain, t), 0.5 / cells, [](auto speed, auto stretch, auto /*now*/) {
        return std::tuple{difference(stretch, 0), difference(speed, 0), 1};
      });
    };
    for (int step = 0; step < cells && at_once; ++step) advance();
    if (!at_once) Program(advance).run(cells);
    EXPECT_NEAR(u.read().front(), std::sin(0.5), 1e-12);
    return max(abs(u - sin(t - position(u, 0)))).get();
  };
  const double coarse = error(16, false);
  EXPECT_NEAR(std::log2(coarse / error(32, false)), 2, 0.2);
  if (is_full_run()) {
    EXPECT_NEAR(error(16, true), coarse, 1e-12);
  }
}

TEST(Walls, StepControlLeavesThemOut) {
  const Domain line(Axis(8, 0, 1));
  Array<float> u(device(), line.faces(0), Boundary::dirichlet(1)), source(device(), line.cells());
  Scalar<float> t(device()), dt(device(), 0.1);
  source = 2;
  Program([&] {
    dormand_prince(u, t, dt, 1, [&](auto x) { return average(source, 0) - x; });
  }).run(8);
  const auto inside = FloatNear(static_cast<float>(2 - 2 * std::exp(-1)), 1e-3);
  EXPECT_THAT(u.view(0, 3).read(), ElementsAre(1, inside, inside));
}

TEST(Walls, AnUnmarkedStageIsRefused) {
  const Domain line(Axis(4, 0, 4));
  Array<float> u(device(), line.faces(0), Boundary::dirichlet(0));
  const auto rate = [](const auto& x) { return difference(difference(x, 0), 0) + 1; };
  const auto unmarked = [&] {
    const auto next = u + 0.25 * rate(u);
    u = 0.5 * (u + next + 0.25 * rate(next));
  };
  EXPECT_TRUE(throws_with(unmarked, "looks like a stage"));
  const auto next = stage(u + 0.25 * rate(u), u);
  u = 0.5 * (u + next + 0.25 * rate(next));
  EXPECT_THAT(u.read(), ElementsAre(0, 0.21875, 0.25, 0.21875, 0));
}

}  // namespace
}  // namespace heddle::test
