// Particles give on ranks the bits that they do on one device.
#include <gmock/gmock.h>
#include <unistd.h>

#include <heddle/heddle.hpp>

#include "job.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"
#include "tests/runtime/particles/samples.hpp"

namespace heddle::test {
namespace {

std::vector<double> stir(const Device& device, int capacity, const Options& options = {}) {
  const Domain<3> domain = Room::domain();
  Particles<Grain> grains(device, domain, capacity, 0.6);
  grains.add(Room::grains(400));
  Field<float, 3> density(device, domain.faces(1));
  const Array<float> gains(device, std::vector<float>{1, 2, 4});
  const Program step(
      [&] {
        grains.deposit(density, charge, Weights::quadratic);
        grains.for_each([&](auto& p) {
          p.found = gather(density, p, Weights::quadratic) * gains[step_index() % 3];
          grains.for_neighbours(p, [&](const auto& other, const auto& offset) {
            p.found += other.charge * offset[0] + other.found * 0.01;
            p.met += 1;
          });
          p.position += vec(p.found, 0.1 * p.charge, 5 * p.charge);
          if_(p.position[1] < 0 || p.position[1] > 4, [&] { remove(p); });
        });
        grains.add(9, [](auto& p, const Index& i) {
          p = {id_of(p), vec(cast<float>(i), 2, 3), random_uniform(1, id_of(p)), 0, 0};
        });
      },
      options);
  step.run(6);
  std::vector<double> all = numbers_of(grains.read());
  std::ranges::copy(density.read(), std::back_inserter(all));
  all.push_back(grains.sum([](const auto& p) { return p.found; }).get());
  all.push_back(static_cast<double>(grains.size().get()));
  return all;
}

/// Beads that push each other along a ring, and are pulled by their own density.
std::vector<double> jostle(const Device& device) {
  const Domain ring(Axis(7, 0, 3).periodic());
  Particles<Bead> beads(device, ring, 60, 0.3);
  beads.add(60, [](auto& p, const Index& i) {
    p = {cast<double>(i) / 20, cast<double>(i % 7) - 2};
  });
  Array<double> density(device, 7);
  Program([&] {
    beads.deposit(density, 0.01);
    beads.for_each([&](auto& p) {
      Var<double> push = gather(density, p);
      beads.for_neighbours(p, [&](const auto& other, const auto& d) { push += other.charge * d; });
      p.position += push;
    });
  }).run(5);
  std::vector<double> all = density.read();
  for (const Bead& bead : beads.read()) all.push_back(bead.position);
  return all;
}

TEST(Particles, GiveTheBitsOfOneDevice) {
  SKIP_WITHOUT_DOUBLE();
  EXPECT_EQ(jostle(distributed()), jostle(device()));
}

TEST(Particles, GiveThemInAnySplitOfThreeAxes) {
  SKIP_UNLESS_FULL();
  const std::vector<double> expected = stir(device(), 500);
  EXPECT_EQ(stir(distributed(), 500), expected);
  // From four ranks on, none has room for all.
  EXPECT_EQ(
      stir(distributed({.ranks_along = {0, 1, 1}}), ranks() >= 4 ? 380 : 500, {.checked = true}),
      expected);
  EXPECT_EQ(stir(distributed({.ranks_along = {1, 0, 1}, .weight = rank() == 0 ? 30.0 : 1}), 500),
            expected);
}

TEST(Particles, StayAsTheyAreInAReportAndInTuning) {
  SKIP_UNLESS_FULL();
  EXPECT_EQ(drift(distributed(), true), drift(device(), false));
}

TEST(Particles, FloodToAnotherRankInParts) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_DOUBLE();
  constexpr int count = 1'200'000;
  Particles<Bead> beads(distributed(), Domain(Axis(100, 0, 100)), count);
  beads.add(count, [](auto& p, const Index& i) { p = {0.5, cast<double>(i)}; });
  beads.for_each([](auto& p) { p.position = select(id_of(p) % 16 == 0, 50, 99.5); });
  const std::vector<Bead> all = beads.read();
  ASSERT_EQ(all.size(), count);
  for (int i = 0; i < count; ++i)
    ASSERT_TRUE(all[i].charge == i && all[i].position == (i % 16 == 0 ? 50 : 99.5)) << i;
}

std::string shared_checkpoint() {
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return ::testing::TempDir() + "heddle-grains-" + std::to_string(process) + ".h5";
}

TEST(Particles, LoadIntoTheRoomThatHeldThem) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_DOUBLE();
#ifndef HEDDLE_HAS_HDF5
  GTEST_SKIP() << "built without HDF5";
#endif
  // Rank 0 has 30 cells and the others one each, but every rank has 8 beads.
  const Device uneven = distributed({.weight = rank() == 0 ? 30.0 : 1});
  const int cells = 29 + ranks(), count = 8 * ranks();
  const Domain line(Axis(cells, 0, cells));
  Particles<Bead> saved(uneven, line, 8), loaded(uneven, line, 8), small(uneven, line, 7);
  saved.add(count, [](auto& p, const Index& i) {
    p = {29.5 + cast<double>(i % ranks()), cast<double>(i)};
  });
  const std::string path = shared_checkpoint();
  save_checkpoint(path, 0, {{"beads", saved}});
  load_checkpoint(path, {{"beads", loaded}});
  const std::vector<Bead> all = loaded.read();
  ASSERT_EQ(all.size(), count);
  for (int i = 0; i < count; ++i)
    EXPECT_TRUE(all[i].charge == i && all[i].position == 29.5 + i % ranks()) << i;
  EXPECT_TRUE(throws_with([&] { load_checkpoint(path, {{"beads", small}}); }, "capacity is 7"));
  if (rank() == 0) std::filesystem::remove(path);
}

TEST(Particles, PassThroughACheckpointBetweenAnyCountsOfRanks) {
  SKIP_UNLESS_FULL();
#ifndef HEDDLE_HAS_HDF5
  GTEST_SKIP() << "built without HDF5";
#endif
  const std::string path = shared_checkpoint();
  const std::vector<Grain> values = Room::grains(400);
  Particles<Grain> split(distributed(), Room::domain(), 400), whole(device(), Room::domain(), 400);
  const Particles<Grain> other(distributed({.ranks_along = {1, 1, 0}}), Room::domain(), 400);
  split.add(values);
  save_checkpoint(path, 0, {{"grains", split}});
  load_checkpoint(path, {{"grains", whole}});
  load_checkpoint(path, {{"grains", other}});
  EXPECT_EQ(numbers_of(whole.read()), numbers_of(values));
  EXPECT_EQ(numbers_of(other.read()), numbers_of(values));
  const auto mass_of = [](const Particles<Grain>& grains) {
    Field<float, 3> mass(grains.device(), Room::domain().cells());
    grains.deposit(mass, 1);
    return mass.read();
  };
  EXPECT_EQ(mass_of(other), mass_of(whole));
  if (rank() == 0) std::filesystem::remove(path);
}

TEST(Particles, FailOnEveryRank) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  SKIP_WITHOUT_DOUBLE();
  const Device shared = distributed();
  const int count = 10 * ranks();
  Particles<Bead> beads(shared, Domain(Axis(count, 0, count)), 15);
  const auto fill = [&] {
    beads.add(count, [](auto& p, const Index& i) { p.position = cast<double>(i) + 0.5; });
  };
  Scalar<double> goal(shared), movers(shared, 1);
  const Program step([&] {
    beads.for_each([&](auto& p) { p.position = select(p.position < movers, goal, p.position); });
  });
  const auto fails_at = [&](double place, const char* cause) {
    goal = place;
    step.run();
    return wait_throws(shared, cause, "particles.cpp:");
  };
  fill();
  EXPECT_TRUE(fails_at(NAN, "particle 0 is NaN"));
  EXPECT_TRUE(fails_at(-1, "particle 0 lies outside"));
  fill();
  EXPECT_TRUE(wait_throws(shared, "no room", "20 particles on rank"));
  EXPECT_EQ(beads.size().get(), count);
  movers = 8;
  EXPECT_TRUE(fails_at(count, "no room for 18 particles: the capacity is 15, so 3 are lost"));
  EXPECT_EQ(beads.size().get(), count - 3);

  // Another error comes first, and then two statements lose some.
  beads.clear();
  fill();
  const Program crowd([&] {
    for (const double edge : {7.0, 9.0})
      beads.for_each([&](auto& p) {
        p.position = select(p.position < 1, -1, select(p.position < edge, goal, p.position));
      });
  });
  crowd.run();
  EXPECT_TRUE(wait_throws(shared, "particle 0 lies outside", "lost in all, for lack of room: 3"));
  EXPECT_EQ(beads.size().get(), count - 3);

  Array<int> histogram(shared, 4);
  EXPECT_TRUE(
      throws_with([&] { beads.for_each([&](auto& /*p*/) { atomic_add(histogram[0], 1); }); },
                  "use deposit or sum"));
  EXPECT_TRUE(throws_with(
      [&] {
        beads.for_each([&](auto& p) { p.charge = raw<double>("{h}[0]", {{"h", histogram}}); });
      },
      "takes no field", "particles.cpp:"));
}

}  // namespace
}  // namespace heddle::test
