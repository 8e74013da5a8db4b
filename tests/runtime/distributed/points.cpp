// Points and tables give on ranks the bits that they do on one device, and send little.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "job.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

std::vector<float> survey(const Device& device, const Options& options) {
  Field<float, 3> u(device, {9, 8, 12}, Boundary::periodic());
  u.write(std::vector<float>(u.size(), 0.5F));
  const Points<3> points(
      device,
      {{1.3, 2.7, 3.6}, {8.5, -0.2, 11.9}, {4, 3.5, 7.1}, {1.3, 2.7, 3.6}, {2.2, 3.9, 5.5}});
  const Points<3> shot(device, {{0.5, 1, 0.25}});
  const Array<float> wavelet(device, std::vector<float>{1, 4, 2, 8});
  Field<float, 2> series(device, {points.size(), 4});
  inject(u, points, 3);
  const Program step(
      [&] {
        u += 0.1 * laplacian(u);
        inject(u, points, wavelet[(points.index() + step_index()) % 4]);
        inject(u.interior(1), shot, wavelet[step_index()]);
        probe(series, u, points);
      },
      options);
  step.run(4);
  std::vector<float> all = u.read();
  std::ranges::copy(series.read(), std::back_inserter(all));
  return all;
}

TEST(Points, GiveTheBitsOfOneDevice) {
  const std::vector<float> expected = survey(test::device(), {});
  EXPECT_EQ(survey(test::in_slabs(), {}), expected);
  if (!test::is_full_run()) return;
  EXPECT_EQ(survey(test::distributed({.ranks_along = {0, 1, 1}}), {.checked = true}), expected);
}

TEST(Points, SendOnlyTheirOwnCells) {
  const Device device = test::in_slabs();
  Field<float, 3> u(device, {64, 64, 64});
  const Points<3> points(device, {{1.5, 2.5, 3.5}, {60.5, 61.5, 31.5}, {30.5, 9.5, 62.5}});
  Field<float, 2> series(device, {points.size(), 11});
  const Program step([&] {
    inject(u, points, cast<float>(8 * points.index()));
    probe(series, u, points);
  });
  step.run(1);  // which brings the tables
  const std::int64_t before = mpi::traffic(device).bytes;
  step.run(10);
  // A value for each of the 24 cells goes there and back, for each of four kernels at most.
  EXPECT_LE(mpi::traffic(device).bytes - before, 10 * 8 * 24 * sizeof(float));
  EXPECT_THAT(series.slice(1, 10).read(), testing::ElementsAre(0, 11, 22));
  EXPECT_TRUE(test::throws_with([&] { inject(u, Points<3>(device, {{0, 0, 64}}), 1); }, "outside"));
}

TEST(Points, InTheOrderOfTheRanksStayWithThem) {
  SKIP_UNLESS_FULL();
  const Device device = test::in_slabs();
  Field<float, 3> u(device, {4, 4, 1024});
  std::vector<std::array<double, 3>> line(512);
  for (std::size_t k = 0; k < line.size(); ++k)
    line[k] = {1.5, 1.5, 2.0 * static_cast<double>(k) + 0.5};
  const Points<3> points(device, line);
  Field<float, 2> series(device, {points.size(), 2});
  const Program step([&] {
    inject(u, points, cast<float>(8 * points.index()));
    probe(series, u, points);
  });
  step.run(1);
  const std::int64_t before = mpi::traffic(device).bytes;
  step.run(1);
  // There are eight times as many values as points.
  EXPECT_LE(mpi::traffic(device).bytes - before, 2 * points.size() * sizeof(float));
  EXPECT_EQ(series.slice(1, 1).read().back(), 2 * 511);
}

TEST(Tables, AreReadBySubscriptAsOnOneDevice) {
  SKIP_UNLESS_FULL();
  const auto solve = [](const Device& device) {
    const Array<float> wavelet(device, std::vector<float>{1, 4, 2, 8}),
        rates(device, std::vector{0.1F, 0.2F});
    Field<float, 2> u(device, {20, 36}, Boundary::periodic());
    const auto x = cast<float>(u.index(0)), y = cast<float>(u.index(1));
    u = x * y;
    u = interpolate(u, vec(x + 0.25, y - 17.5), Boundary::periodic());
    const auto material = (u.index(0) + u.index(1)) % 2;
    Program([&] { u += rates[material] * (laplacian(u) + wavelet[step_index()]); },
            {.tile_depth = 2})
        .run(4);
    return u.read();
  };
  EXPECT_EQ(solve(test::distributed()), solve(test::device()));
}

}  // namespace
}  // namespace heddle
