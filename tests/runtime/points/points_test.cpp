// Sources and receivers between cells, against loops on the host.
#include <gmock/gmock.h>

#include <cmath>
#include <heddle/export.hpp>
#include <heddle/heddle.hpp>
#include <numeric>
#include <random>

#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"

namespace heddle::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

using Place = std::array<double, 3>;

std::vector<double> noise(std::int64_t count, unsigned seed) {
  std::mt19937 bits(seed);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(bits()) / 0x1p32;
  return values;
}

/// Up to the faces, and round the field along x. Some coincide.
std::vector<Place> places_in(const std::array<std::int64_t, 3>& shape, std::int64_t count) {
  const auto [nx, ny, nz] = shape;
  std::vector<Place> places{{-0.5, -0.5, -0.5}, {nx - 0.5, ny - 0.5, nz - 0.5}, {2, 1, 1}};
  const std::vector<double> r = noise(3 * count, 1);
  for (std::int64_t k = 0; k < count; ++k)
    places.push_back({(3 * r[3 * k] - 1) * nx, r[3 * k + 1] * ny - 0.5, r[3 * k + 2] * nz - 0.5});
  places.insert(places.end(), 3, places.back());
  return places;
}

/// A hat around each cell, which stays flat towards a face.
double hat(double at, std::int64_t cell, std::int64_t extent, bool wraps) {
  const double distance =
      wraps ? std::remainder(at - cell, extent) : std::clamp(at, 0.0, extent - 1.0) - cell;
  return std::max(1 - std::abs(distance), 0.0);
}

TEST(Points, InjectAndProbeWithLinearWeights) {
  constexpr std::int64_t nx = 7, ny = 5, nz = 4;
  const std::vector<Place> places = places_in({nx, ny, nz}, 40);
  const Points<3> points(device(), places);
  Field<double, 3> u(device(), {nx, ny, nz}, Boundary::fixed(0));
  for (const Side side : {Side::low, Side::high}) u.set_boundary(0, side, Boundary::periodic());
  std::vector<double> cells = noise(u.size(), 2), samples;
  u.write(cells);
  Field<double, 2> table(device(), {points.size(), 2}), series(device(), table.shape());
  const std::vector<double> amounts = noise(table.size(), 3);
  table.write(amounts);
  Program([&] {
    inject(u, points, table.at(points.index(), step_index()));
    inject(u, points, 0.25);
    probe(series, u, points);
  }).run(2);

  const auto weight = [&](const Place& at, std::int64_t k) {
    return hat(at[0], k % nx, nx, true) * hat(at[1], k / nx % ny, ny, false) *
           hat(at[2], k / nx / ny, nz, false);
  };
  for (std::size_t step = 0; step < 2; ++step) {
    for (std::size_t p = 0; p < places.size(); ++p) {
      for (std::int64_t k = 0; k < u.size(); ++k)
        cells[k] += weight(places[p], k) * (amounts[step * places.size() + p] + 0.25);
    }
    for (const Place& place : places) {
      double& sample = samples.emplace_back();
      for (std::int64_t k = 0; k < u.size(); ++k) sample += weight(place, k) * cells[k];
    }
  }
  EXPECT_THAT(u.read(), Pointwise(DoubleNear(1e-13), cells));
  EXPECT_THAT(series.read(), Pointwise(DoubleNear(1e-13), samples));
}

TEST(Points, AreWrittenInManyWays) {
  const int two = 2;
  EXPECT_EQ(Points<2>(device(), {{two, 0.5F}}).size(), 1);
  EXPECT_EQ(Points<2>(device(), {{1, 2}, {3, 4}}).size(), 2);
  EXPECT_EQ(Points<1>(device(), {{1.5}, {2}, {3}}).size(), 3);
  EXPECT_EQ(Points<1>(device(), std::vector{0.5F, 1.F}).size(), 2);
  EXPECT_EQ(Points<2>(device(), std::vector<Vec<float, 2>>{{1, 2}}).size(), 1);
  Array<half> u(device(), 6);
  Field<float, 2> none(device(), {0, 3}), series(device(), {2, 1});
  const Points<1> nowhere(device(), {});
  Program([&] {
    inject(u, nowhere, 1);
    probe(none, u, nowhere);
    const Points<1> points(device(), {0.25, 3});
    inject(u.view(1, 5), points, 4 + 4 * cast<float>(points.index()));
    probe(series, u, points);
  }).run();
  EXPECT_THAT(u.read(), ElementsAre(0, 3, 1, 0, 8, 0));
  EXPECT_THAT(series.read(), ElementsAre(0.75, 0));
}

TEST(Points, ReadTheirAmountsBeforeTheyWrite) {
  Array<float> u(device(), std::vector<float>{1, 2, 4}, Boundary::periodic());
  const Points<1> points(device(), {1, 2, 0});
  inject(u, points, u);
  EXPECT_THAT(u.read(), ElementsAre(5, 3, 6));
  inject(u, points, u[1]);
  EXPECT_THAT(u.read(), ElementsAre(8, 6, 9));
}

TEST(Points, WorkUnderControlAndInCheckedMode) {
  Array<float> u(device(), std::vector<float>{NAN, 0, 0, NAN});
  const Array<float> wavelet(device(), std::vector<float>{8, 4});
  const Points<1> points(device(), {1, 1.5, 2});
  Field<float, 2> series(device(), {3, 2});
  const Program step(
      [&] {
        inject(u, points, select(step_index() < 2, wavelet[step_index()], 0));
        when(step_index() == 2, [&] { inject(u, points, cast<float>(points.index())); });
        every(3, [&] { probe(series, u, points); });
      },
      {.checked = true});
  step.run(4);
  EXPECT_THAT(series.read(), ElementsAre(12, 12, 12, 18.5, 19.5, 20.5));
}

TEST(Points, LeaveAHeldWallAsItsRuleSays) {
  const Domain domain(Axis(4, 0, 1));
  Array<float> u(device(), domain.faces(0), Boundary::dirichlet(2));
  const Points<1> points(device(), {0.5});
  Field<float, 2> series(device(), {1, 1});
  Program([&] {
    inject(u, points, 8);
    probe(series, u, points);
  }).run();
  EXPECT_THAT(u.read(), ElementsAre(2, 4, 0, 0, 2));
  EXPECT_THAT(series.read(), ElementsAre(3));
  EXPECT_TRUE(throws_with([&] { inject(u, Points<1>(device(), {-0.25}), 1); }, "at 0 and 4"));
}

TEST(Points, RefuseWhatHasNoMeaning) {
  Field<float, 2> u(device(), {4, 3}), series(device(), {3, 5});
  u.set_name("u");
  const Points<2> inside(device(), {{1, 1}, {-0.5, 0}}), outside(device(), {{1, 1}, {2, 2.51}});
  std::string line = next_line();
  const auto stray = [&] { inject(u, outside, 1); };
  EXPECT_TRUE(throws_with(stray, "point 1, at (2, 2.51), lies outside field \"u\"", line));
  line = next_line();
  const auto undefined = [&] { return Points<2>(device(), {{1, 1}, {NAN, 0}}); };
  EXPECT_TRUE(throws_with(undefined, "point 1", "NaN", line));
  EXPECT_TRUE(throws_with([&] { inject(u, inside, u); }, "each of its 2 points"));
  EXPECT_TRUE(throws_with([&] { probe(series, u, inside); }, "Program"));
  EXPECT_TRUE(throws_with([&] { Program([&] { probe(series, u, inside); }); }, "are 2 points"));
  const Program step([&] { inject(u, inside, 1); });
  EXPECT_TRUE(throws_with([&] { export_program(step, ::testing::TempDir()); }, "Points cannot"));
  for (const Side side : {Side::low, Side::high}) u.set_boundary(0, side, Boundary::periodic());
  EXPECT_TRUE(throws_with([&] { step.run(); }, "boundary rule set since"));
}

class PointsInTiles : public ::testing::TestWithParam<detail::Architecture> {
 protected:
  void SetUp() override {
    if (GetParam() == detail::Architecture::cpu) {
      SKIP_IF_LOOPS_ARE_CUT();
    }
  }

  Device own = detail::reopen(device(), [](detail::Target& target) {
    target.architecture = GetParam();
    target.compute_units = 2;  // for which the field is large, so that repairs pay
  });
};

TEST_P(PointsInTiles, GiveTheBitsOfSingleSteps) {
  constexpr std::array<std::int64_t, 3> shape{70, 21, 40};
  const Points<3> points(own, places_in(shape, 30)), shot(own, {{30.5, 9.25, 33}});
  const auto solve = [&](int depth) {
    Field<float, 3> u(own, shape, Boundary::mirror());
    for (const Side side : {Side::low, Side::high}) u.set_boundary(0, side, Boundary::periodic());
    Field<float, 3> before = u.clone();
    Field<float, 2> table(own, {points.size(), 6}), series(own, {points.size(), 8});
    table = sin(cast<float>(table.index(0) + 3 * table.index(1)));
    Scalar<float> time(own);
    const Program step(
        [&] {
          before = 2 * u - before + 0.2 * laplacian(u);
          swap(u, before);
          inject(u, points, table.at(points.index(), step_index()));
          probe(series, u, points);
          inject(u, shot, 1 + time);
          time += 0.3;
        },
        {.tile_depth = depth});
    if (depth > 1) {
      EXPECT_THAT(step.source(6), ::testing::HasSubstr("2 steps a pass"));
      EXPECT_EQ(step.source(6).find("Repeats the pass with its points") != std::string::npos,
                GetParam() == detail::Architecture::gpu);
    }
    step.run(4);
    step.run(1);
    step.run(1);
    auto results = std::pair(u.read(), series.read());
    step.run(2);
    EXPECT_TRUE(wait_throws(own, "out of range, at index"));
    return results;
  };
  EXPECT_EQ(solve(2), solve(1));
}

INSTANTIATE_TEST_SUITE_P(, PointsInTiles,
                         ::testing::Values(detail::Architecture::cpu, detail::Architecture::gpu));

TEST(Points, TheReportNamesWhatStopsATile) {
  const Device offline = Device::offline();
  Field<float, 2> u(offline, {512, 512}, Boundary::periodic()), series(offline, {2, 9});
  const Points<2> points(offline, {{1, 2}, {3, 4}});
  Array<float> amounts(offline, 2);
  const Program varying([&] {
    u += 0.1 * laplacian(u);
    inject(u, points, amounts * series.slice(1, 0));
    probe(series, u, points);
  });
  EXPECT_THAT(varying.report(), ::testing::HasSubstr("depend on what the step changes"));
}

}  // namespace
}  // namespace heddle::test
