// What ranks exchange, and the memory that they take.
#include <gmock/gmock.h>

#include "job.hpp"
#include "runtime/device/introspection.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

using testing::HasSubstr;
using Block = Field<int, 3>;

class Halos : public testing::Test {
 protected:
  void SetUp() override { SKIP_ON_FEWER_RANKS_THAN(2); }

  Block grid(const Device& on, const Boundary& rule = Boundary::periodic()) const {
    Block field(on, {nx, ny, nz}, rule);
    field.write(test::pattern(field.size()));
    return field;
  }

  /// What `work` adds to this rank's traffic.
  mpi::Traffic traffic_of(const std::function<void()>& work) const {
    const mpi::Traffic before = mpi::traffic(device);
    work();
    const mpi::Traffic after = mpi::traffic(device);
    return {after.exchanges - before.exchanges, after.bytes - before.bytes};
  }

  /// Streams as D3Q19 does, and mixes opposite populations.
  static void stream(std::vector<Block>& f) {
    std::vector<Expr<int>> arrived;
    for (int k = 0; k < 27; ++k) {
      const int x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
      if (x * y * z == 0) arrived.push_back(f[arrived.size()](-x, -y, -z));
    }
    for (std::size_t q = 0; q < 19; ++q)
      f[q] = 3 * arrived[q] + arrived[18 - q] + static_cast<int>(q);
  }

  std::vector<Block> populations(const Device& on, const Boundary& rule) const {
    std::vector<Block> f;
    f.reserve(19);
    for (int q = 0; q < 19; ++q) f.push_back(grid(on, rule));
    return f;
  }

  const std::int64_t nx = 32, ny = 21, nz = 40 * test::ranks() + 1, plane = 4 * nx * ny;
  Device device = test::in_slabs();
};

TEST_F(Halos, HoldOnlyTheSideAndDepthThatAreRead) {
  Block u = grid(device), v = grid(device);
  EXPECT_EQ(traffic_of([&] { v = u(1, -1, 0); }).exchanges, 0);
  EXPECT_EQ(traffic_of([&] { v = u(0, 0, 1) + u(0, 0, 3); }).bytes, 3 * plane);
}

TEST_F(Halos, AreExchangedOnlyWhenStale) {
  SKIP_UNLESS_FULL();
  Block u = grid(device), k = grid(device);
  const Program step([&] { u += k(0, 0, 1) * u(0, 0, -1); }, {.tile_depth = 1});
  EXPECT_EQ(traffic_of([&] { step.run(5); }).bytes, (5 + 1) * plane);
  k += 1;
  EXPECT_EQ(traffic_of([&] { step.run(5); }).bytes, (5 + 1) * plane);
  EXPECT_EQ(traffic_of([&] { step.run(5); }).bytes, 5 * plane);
  EXPECT_THAT(step.report(), HasSubstr("sends " + std::to_string(plane) + " bytes every step"));
}

TEST_F(Halos, LeaveOutCornersThatAreNotRead) {
  SKIP_UNLESS_FULL();
  if (test::ranks() != 4) GTEST_SKIP() << "it needs 4 ranks";
  device = test::distributed({.ranks_along = {2, 2, 1}});
  Field<int, 2> u(device, {20, 30}, Boundary::periodic()), v = u.clone();
  EXPECT_EQ(traffic_of([&] { v = u(1, 0) + u(0, 1); }).bytes, 4 * (10 + 15));
  EXPECT_EQ(traffic_of([&] { v = u(1, 1); }).bytes, 4 * (9 + 14 + 1));
}

TEST_F(Halos, CarryFivePopulationsAFaceInOneCopyOrTwo) {
  SKIP_UNLESS_FULL();
  for (const Boundary& rule : {Boundary::periodic(), Boundary::fixed(7)}) {
    std::vector<Block> expected = populations(test::device(), rule);
    Program([&] { stream(expected); }).run(5);
    for (const bool in_place : {false, true}) {
      device = test::in_slabs();
      std::vector<Block> f = populations(device, rule);
      const Program step([&] { stream(f); }, {.tile_depth = 1, .in_place = in_place});
      const std::int64_t bytes = traffic_of([&] { step.run(3), step.run(2); }).bytes;
      if (test::rank() > 0 && test::rank() < test::ranks() - 1) {
        EXPECT_EQ(bytes, 5 * (2 * 5 * plane));
      }
      const std::int64_t window = plane * (mpi::local_box(f[0]).size() / (nx * ny) + 2);
      EXPECT_LE(device.allocated_bytes(), (in_place ? 19 : 37) * window);
      for (int q = 0; q < 19; ++q) EXPECT_EQ(f[q].read(), expected[q].read()) << q;
    }
  }
}

TEST_F(Halos, GoBackRightBetweenUnlikeDevicesAndBesideAnUnusedRead) {
  SKIP_UNLESS_FULL();
  const auto stream_pair = [&](const Device& on, bool has_unused_read) {
    Block a = grid(on), b = grid(on), unused = grid(on);
    const auto step = [&] {
      if (has_unused_read) unused = a(0, 0, -1);
      unused = 0;
      const Expr<int> x = a(1, 0, 1), y = b(-1, 0, -1);
      a = 3 * x + y;
      b = x - y;
    };
    Program(step, {.tile_depth = 1, .in_place = true}).run(2);
    return std::pair(a.read(), b.read());
  };
  const Device own = detail::reopen(test::device(), [](detail::Target& target) {
    target.architecture = test::rank() == 0 ? detail::Architecture::gpu : detail::Architecture::cpu;
  });
  const auto expected = stream_pair(test::device(), false);
  EXPECT_EQ(stream_pair(mpi::distribute(MPI_COMM_WORLD, own, {.ranks_along = {1, 1, 0}}), false),
            expected);
  EXPECT_EQ(stream_pair(device, true), expected);
}

TEST_F(Halos, AreDeeperAndRarerUnderTimeTiles) {
  const auto smooth = [](Block& u, int depth) {
    return Program([&] { u += (u(0, 0, 1) ^ u(0, 1, -1)) + cast<int>(u.index(2)); },
                   {.tile_depth = depth});
  };
  Block u = grid(device), expected = grid(test::device());
  const Program step = smooth(u, 4);
  const mpi::Traffic traffic = traffic_of([&] { step.run(13); });
  EXPECT_EQ(traffic.exchanges, 3 + 1);
  EXPECT_EQ(traffic.bytes, 13 * (2 * plane));
  smooth(expected, 1).run(13);
  EXPECT_EQ(u.read(), expected.read());
}

TEST_F(Halos, ArriveWhileTheInteriorIsComputed) {
  // Ranks that share a GPU take turns instead.
  if (device.info().dialect == Dialect::cuda)
    device =
        mpi::distribute(MPI_COMM_SELF, test::device(), {.self_exchange = {false, false, true}});
  Block u = grid(device), expected = grid(test::device());
  const auto shift = [](Block& field) {
    return Program([&] { field = field(0, 0, 1) - field(0, 0, -1); },
                   {.tile_depth = 1, .march = 4});
  };
  const Program step = shift(u);
  step.run();
  const std::int64_t before = detail::statistics(device).launches;
  step.run(3);
  // A GPU also packs and unpacks.
  EXPECT_EQ(detail::statistics(device).launches - before,
            3 * (device.info().kind == DeviceKind::gpu ? 4 : 2));
  shift(expected).run(4);
  EXPECT_EQ(u.read(), expected.read());
}

TEST_F(Halos, AreAllThatARankHoldsBesideItsShare) {
  Block u = grid(device);
  const std::int64_t share = 4 * mpi::local_box(u).size();
  EXPECT_EQ(device.allocated_bytes(), share);
  Program([&] { u = u(0, 0, 2) + u(0, 0, -2); }, {.tile_depth = 1}).run(2);
  EXPECT_EQ(device.allocated_bytes(), 2 * (share + 4 * plane));
}

}  // namespace
}  // namespace heddle
