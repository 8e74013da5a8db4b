// A for_each gives on ranks the bits that it does on one device, and sends what it has to.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "job.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

using testing::HasSubstr;
using testing::Not;

/// By all ranks together.
std::int64_t bytes_sent_by(const Device& device, const std::function<void()>& work) {
  std::int64_t bytes = -mpi::traffic(device).bytes;
  work();
  bytes += mpi::traffic(device).bytes;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return bytes;
}

/// Once the tables have come.
std::int64_t bytes_a_step(const Device& device, const Program& step, int steps = 2) {
  step.run(steps);
  return bytes_sent_by(device, [&] { step.run(steps); }) / steps;
}

Device in_rows() { return test::distributed({.ranks_along = {1, 0, 1}}); }

struct Outcome {
  std::vector<int> values;
  std::int64_t bytes = 0;
  std::string report = {};  // if it is asked for
};

/// Runs the steps on both, and returns what the ranks have done.
template <class Solve>
Outcome as_on_one_device(const Device& device, Solve solve) {
  Outcome outcome = solve(device, true);
  EXPECT_EQ(outcome.values, solve(test::device(), false).values);
  return outcome;
}

template <class F>
Outcome outcome_of(const Device& device, bool is_on_ranks, const Program& step, const F& result,
                   bool with_report = false) {
  if (!is_on_ranks) return step.run(4), Outcome{result.read()};
  const std::int64_t bytes = bytes_a_step(device, step);
  return {result.read(), bytes, with_report ? step.report() : ""};
}

std::vector<float> shot(const Device& device, std::int64_t y, int tile_depth,
                        const std::function<void(const Program&)>& run) {
  constexpr std::int64_t n = 1024;
  Field<float, 2> u(device, {n, n}, Boundary::periodic());
  const Array<float> wavelet(device, std::vector<float>{1, 4, 2, 8, 5, 7, 3, 6});
  run(Program(
      [&] {
        u += 0.1 * laplacian(u);
        for_each(1, [&](Index) { u.at(700, y) += wavelet[step_index() % 8]; });
      },
      {.tile_depth = tile_depth}));
  return u.view({690, 0}, {710, n}).read();
}

TEST(Items, APointSourceSendsOnlyTheHalos) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  const Device device = in_rows();
  const std::int64_t halos = std::int64_t{2} * 1024 * 4 * test::ranks();
  // The last row lies in the first rank's halo.
  const auto expected = shot(test::device(), 1023, 1, [](const Program& step) { step.run(8); });
  for (const int depth : {1, 2}) {
    const auto run = [&](const Program& step) {
      step.run(4);
      const std::int64_t exchanges = mpi::traffic(device).exchanges;
      EXPECT_LE(10 * bytes_sent_by(device, [&] { step.run(4); }), 11 * (4 * halos));
      EXPECT_EQ(mpi::traffic(device).exchanges - exchanges, 4 / depth);
      if (depth == 1) return;
      const std::string report = step.report();
      EXPECT_THAT(report, HasSubstr("every 2 steps"));
      EXPECT_THAT(report, Not(HasSubstr("Not tiled")));
      EXPECT_THAT(report, Not(HasSubstr("for_each needs")));
    };
    EXPECT_EQ(shot(device, 1023, depth, run), expected);
  }
}

TEST(Items, AStencilWithLoopsWrapsAndBranchesSendsOnlyItsHalos) {
  SKIP_UNLESS_FULL();
  static constexpr std::int64_t nx = 20, ny = 64;
  const auto solve = [](const Device& device, bool is_on_ranks) {
    Field<int, 2> u(device, {nx, ny}), v(device, {nx, ny});
    u.write(test::pattern(u.size()));
    const Program step([&] {
      for_each({nx, ny}, [&](Index x, Index y) {
        Var<int> total = 0;
        for_(-2, 3, [&](Index k) { total += u.at(min(x + 1, nx - 1), (y + k + ny) % ny); });
        Var<std::int64_t> below = y - 1;
        if_(below < 0, [&] { below = ny - 1; });
        if_(total % 3 != 0, [&] { v.at(x, y) = (total + u.at(x, below)) % 1000; });
      });
      swap(u, v);
    });
    return outcome_of(device, is_on_ranks, step, u);
  };
  EXPECT_LE(as_on_one_device(in_rows(), solve).bytes, 4 * nx * 4 * test::ranks());
}

TEST(Items, AtomicsReachNeighboursAndTallies) {
  SKIP_UNLESS_FULL();
  static constexpr std::int64_t n = 40'000;
  const auto solve = [](const Device& device, bool is_on_ranks) {
    Array<int> mass(device, test::pattern(n)), spread(device, n), bins(device, 8);
    const Program step([&] {
      for_each(n, [&](Index i) {
        atomic_add(spread[(i + 1) % n], mass[i]);
        atomic_add(spread[(i + n - 1) % n], 2 * mass[i]);
      });
      for_each(n, [&](Index i) { atomic_add(bins[spread[i] % 8], 1); });
      mass = (spread + bins[mass % 8]) % 1009;
    });
    return outcome_of(device, is_on_ranks, step, mass);
  };
  EXPECT_LE(as_on_one_device(test::distributed(), solve).bytes, 256 * test::ranks());
}

TEST(Items, AGroupThatABorderCutsIsTalliedByOneRank) {
  static constexpr std::int64_t size = 16, groups = 4099;
  const auto solve = [](const Device& device, bool is_on_ranks) {
    Array<int> v(device, test::pattern(groups * size)), total(device, 1);
    const Program step([&] {
      v += 1;
      for_each_group(groups, size, [&](Index group, Index i) {
        const auto sum = group_sum(v[group * size + i]);
        if_(i == 0, [&] { atomic_add(total[0], sum); });
      });
    });
    return outcome_of(device, is_on_ranks, step, total);
  };
  EXPECT_LE(as_on_one_device(test::distributed(), solve).bytes, 256 * test::ranks());
}

TEST(Items, TheReportNamesWhatNeedsAWholeField) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  static constexpr std::int64_t n = 1009;
  const auto solve = [](const Device& device, bool is_on_ranks) {
    Array<int> order(device, test::pattern(n)), x(device, test::pattern(n)), y(device, n),
        count(device, 1);
    x.set_name("x");
    const Program step([&] {
      for_each(n, [&](Index i) { y[i] = x[order[i]]; });
      count = 0;
      y += x[order];
      for_each(n, [&](Index i) { x[i] = y[i] + (atomic_add(count[0], 1) >= n); });
    });
    return outcome_of(device, is_on_ranks, step, x, true);
  };
  const std::string report = as_on_one_device(test::distributed(), solve).report;
  EXPECT_THAT(report, testing::ContainsRegex("the whole of field \"x\" \\(1009\\), 4036 bytes.*"
                                             "subscript depends on a field.*items.cpp"));
  EXPECT_THAT(report, HasSubstr("A statement needs the whole of field \"x\" (1009), 4036 bytes"));
  EXPECT_THAT(report, testing::ContainsRegex("rank 0 runs a for_each alone and fetches [0-9]+ "
                                             "bytes.*what an atomic finds"));
}

TEST(Items, AProbeSendsOnlyItsSamples) {
  SKIP_UNLESS_FULL();
  const auto solve = [](const Device& device, bool is_on_ranks) {
    Field<int, 2> u(device, {16, 40}), series(device, {16, 4000});
    u.write(test::pattern(u.size()));
    const Program step([&] {
      u += 1;
      probe(series, u.slice(1, 33));
    });
    return outcome_of(device, is_on_ranks, step, series);
  };
  EXPECT_LE(as_on_one_device(in_rows(), solve).bytes, 16 * 4 * (test::ranks() - 1));
}

TEST(Items, AReadBySubscriptFetchesOnlyWhatItMayReach) {
  SKIP_UNLESS_FULL();
  const auto solve = [](const Device& device, bool is_on_ranks) {
    Field<int, 2> u(device, {16, 40});
    u.write(test::pattern(u.size()));
    const Program step([&] { u = u.at(u % 16, (u.index(1) + 1) % 40); });
    return outcome_of(device, is_on_ranks, step, u);
  };
  EXPECT_LE(as_on_one_device(in_rows(), solve).bytes, 16 * 4 * test::ranks());
}

TEST(Items, GuardsAndRacesNameCellsOfTheWholeField) {
  const Device device = test::distributed();
  const std::int64_t border = 400 / test::ranks();
  Array<int> u(device, 400), v(device, 400), reach(device, 400);
  const auto throws = [&](const Options& options, const std::function<void(Index)>& body,
                          const std::string& words) {
    const Program step([&] { for_each(400, body); }, options);
    return test::throws_with([&] { step.run(), (void)u.read(); }, words);
  };
  EXPECT_TRUE(throws(
      {}, [&](Index i) { v[i + 1] = u[i]; }, "index (400)"));
  EXPECT_TRUE(throws(
      {}, [&](Index i) { v[i] = 1000 / cast<int>(i - 390); }, "(390)"));
  // Only the item at a border reads what its neighbour writes.
  reach.view({border - 1}, {border}) = 1;
  if (test::ranks() == 1) return;
  EXPECT_TRUE(throws(
      {.checked = true}, [&](Index i) { u[i] = u[i + clamp(reach[i], 0, 1)] + 1; },
      "another touches, at index (" + std::to_string(border) + ")"));
}

TEST(Items, AGroupThatHandsOutPlacesDoesNotRunTwice) {
  const Device device = test::distributed();
  Array<int> y(device, 1280);
  if (const auto box = mpi::local_box(y); box.high[0] - box.low[0] == y.size())
    GTEST_SKIP() << "it needs several ranks";
  const Program step([&] {
    for_each_group(5, 256, [&](const Index& group, const Index& i) {
      LocalArray<int> next(1);
      if_(i == 0, [&] { next[0] = 0; });
      barrier();
      y[group * 256 + clamp(atomic_add(next[0], 1), 0, 255)] = cast<int>(group * 256 + i);
    });
  });
  step.run();
  EXPECT_EQ(sum(y).get(), 1280 * 1279 / 2);
  EXPECT_THAT(step.report(), HasSubstr("the order of a local atomic"));
}

}  // namespace
}  // namespace heddle
