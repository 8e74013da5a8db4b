// The routes that halos and reductions take. With CUDA, HEDDLE_HALOS chooses that of every case.
#include <gmock/gmock.h>

#include <cstdlib>

#include "job.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/device/introspection.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

/// In slabs, with that value of HEDDLE_HALOS on this rank.
Device by_route(const char* route, const Device& own = test::device()) {
  const std::shared_ptr<void> restore(nullptr, [was = detail::environment("HEDDLE_HALOS")](void*) {
    setenv("HEDDLE_HALOS", was.c_str(), 1);
  });
  setenv("HEDDLE_HALOS", route, 1);
  return mpi::distribute(MPI_COMM_WORLD, own, {.ranks_along = {1, 1, 0}});
}

Device planned_as(detail::Architecture architecture) {
  return detail::reopen(test::device(),
                        [&](detail::Target& target) { target.architecture = architecture; });
}

/// Every cell of a halo soon reaches the result, and differs from step to step.
std::vector<unsigned> stirred(const Device& device, std::array<std::int64_t, 3> shape, int steps,
                              int depth = 1) {
  Field<unsigned, 3> u(device, shape, Boundary::periodic());
  u = cast<unsigned>(u.index(0) + 1009 * u.index(1) + 1000003 * u.index(2));
  Program([&] { u = 3 * u(0, 0, 1) + (u(1, 0, -1) ^ u(0, -1, 0)); }, {.tile_depth = depth})
      .run(steps);
  return u.read();
}

#define SKIP_WITHOUT_CUDA() \
  if (test::device().info().dialect != Dialect::cuda) GTEST_SKIP() << "it needs CUDA"

TEST(Transports, TakeALargeFaceThroughTheHostInChunks) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  const std::array<std::int64_t, 3> shape{500, 333, 2 * test::ranks()};
  const Device device = by_route("host", planned_as(detail::Architecture::gpu));
  EXPECT_EQ(stirred(device, shape, 3), stirred(test::device(), shape, 3));
  // Two faces go down and two come up, each in at least two chunks.
  EXPECT_GE(detail::statistics(device).transfers, 3 * 4 * 2);
}

TEST(Transports, LetARankExchangeWithItself) {
  const std::array<std::int64_t, 3> shape{20, 9, 11};
  const Device device =
      mpi::distribute(MPI_COMM_SELF, test::device(), {.self_exchange = {true, false, true}});
  EXPECT_EQ(stirred(device, shape, 5), stirred(test::device(), shape, 5));
  EXPECT_EQ(mpi::traffic(device).exchanges, 5);
}

TEST(Transports, KeepAGpusHalosAlongXApartFromItsRows) {
  const std::array<std::int64_t, 3> shape{16 * test::ranks(), 9, 5};
  const Device gpu = planned_as(detail::Architecture::gpu);
  const Device device =
      mpi::distribute(MPI_COMM_WORLD, gpu, {.ranks_along = {0, 1, 1}, .self_exchange = {true}});
  const auto spread = [&](const Device& on, const Boundary& rule) {
    Field<int, 3> u(on, shape, rule);
    u.write(test::pattern(shape[0] * shape[1] * shape[2]));
    Program([&] { u = (u(-1, 1, 0) + 2 * u(1, 0, -1) + u) % 1009; }, {.tile_depth = 1}).run(3);
    return u.read();
  };
  for (const Boundary& rule : {Boundary::periodic(), Boundary::mirror()})
    EXPECT_EQ(spread(device, rule), spread(test::device(), rule));
}

TEST(Transports, LetNoGroupOfASweepOverBlocksStartEarly) {
  const Device device = mpi::distribute(MPI_COMM_SELF, planned_as(detail::Architecture::gpu),
                                        {.self_exchange = {true}});
  Field<int, 1> u(device, {58}, Boundary::periodic(), Layout::blocked(32, 8));
  Scalar<std::int64_t> total(device);
  u = 1;
  Program([&] { total = sum(u(1)); }, {.vector_width = 1, .group = {2, 1}}).run();
  EXPECT_EQ(total.get(), 58);
}

TEST(Transports, FeedTimeTilesThatComputeOnlyARanksOwnCells) {
  SKIP_UNLESS_FULL();
  const std::array<std::int64_t, 3> shape{70, 37, 45};
  for (const auto architecture : {detail::Architecture::cpu, detail::Architecture::gpu}) {
    const Device device = mpi::distribute(MPI_COMM_SELF, planned_as(architecture),
                                          {.self_exchange = {true, true, true}});
    EXPECT_EQ(stirred(device, shape, 11, 5), stirred(test::device(), shape, 11));
  }
}

TEST(Transports, RefuseAnUnknownNameAndRanksThatDisagree) {
  EXPECT_TRUE(test::throws_with([] { by_route(test::rank() == 0 ? "pigeon" : "host"); },
                                "HEDDLE_HALOS", "pigeon"));
  SKIP_ON_FEWER_RANKS_THAN(2);
  EXPECT_TRUE(test::throws_with([] { test::distributed({.self_exchange = {test::rank() == 0}}); },
                                "disagree on self_exchange"));
}

TEST(Transports, MixBetweenPairsOfRanks) {
  SKIP_WITHOUT_CUDA();
  const Device device = by_route(test::rank() == 0 ? "host" : "ipc");
  const std::array<std::int64_t, 3> shape{256, 256, 40 * test::ranks()};
  EXPECT_EQ(stirred(device, shape, 50), stirred(test::device(), shape, 50));
}

TEST(Transports, KeepOrderWhileTheHostsRunAheadAndHalosGrow) {
  SKIP_WITHOUT_CUDA();
  const Device device = test::in_slabs();
  for (const auto& [n, depth] : {std::pair(64, 1), std::pair(768, 1), std::pair(512, 3)}) {
    const std::array<std::int64_t, 3> shape{n, n, 48 * test::ranks()};
    EXPECT_EQ(stirred(device, shape, 100, depth), stirred(test::device(), shape, 100, depth));
  }
}

TEST(Transports, PackAndUnpackBesideTheInterior) {
  SKIP_WITHOUT_CUDA();
  const std::array<std::int64_t, 3> shape{400, 200, 200};
  const std::vector<unsigned> expected = stirred(test::device(), shape, 1200);
  for (const std::array<bool, 3> axes :
       {std::array{false, false, true}, {false, true, true}, {true, true, true}}) {
    const Device device = mpi::distribute(MPI_COMM_SELF, test::device(), {.self_exchange = axes});
    for (const int depth : {1, 2}) EXPECT_EQ(stirred(device, shape, 1200, depth), expected);
  }
}

TEST(Transports, CopyNothingToTheHostInAStepWithReductionsByIpc) {
  SKIP_WITHOUT_CUDA();
  const auto run = [](const Device& device, std::int64_t& transfers) {
    Field<float, 3> u(device, {32, 32, 50}, Boundary::periodic());
    u = sin(cast<float>(u.index(0) + 3 * u.index(2)));
    const Program step([&] {
      u += 0.1 * laplacian(u);
      u = (u - sum(u) / 51200) / (max(u) - min(u));
    });
    step.run();
    transfers = -detail::statistics(device).transfers;
    step.run(40);
    transfers += detail::statistics(device).transfers;
    return u.read();
  };
  std::int64_t by_ipc = 0, by_host = 0;
  EXPECT_EQ(run(by_route("ipc"), by_ipc), run(by_route("host"), by_host));
  EXPECT_EQ(by_ipc, 0);
  EXPECT_GT(by_host, test::ranks() > 1 ? 40 : -1);
}

}  // namespace
}  // namespace heddle
