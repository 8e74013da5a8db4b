// The cell list, against all pairs.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "elements/recorder.hpp"
#include "samples.hpp"
#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

/// It overwrites the member that it reads of the others.
void meet(Particles<Grain>& grains, const Particles<Grain>& others) {
  grains.for_each([&](auto& p) {
    p.met = 0;
    p.found = 0;
    others.for_neighbours(p, [&](const auto& other, const auto& offset) {
      p.met += 1 + cast<int>(id_of(other));
      p.found += other.charge * (offset[0] + 2 * offset[1] + 3 * offset[2]);
    });
    p.charge = -p.charge;
  });
}

void expect_all_pairs(const std::vector<Grain>& after, const std::vector<Grain>& others,
                      double radius, bool is_one_set) {
  for (const Grain& grain : after) {
    std::int64_t met = 0;
    double found = 0;
    for (const Grain& other : others) {
      const auto [x, y, z] = Room::offset(grain, other);
      if (std::hypot(x, y, z) >= radius || (is_one_set && other.number == grain.number)) continue;
      met += 1 + other.number;
      found += other.charge * (x + 2 * y + 3 * z);
    }
    ASSERT_EQ(grain.met, met) << "grain " << grain.number << " within " << radius;
    ASSERT_NEAR(grain.found, found, 1e-4);
  }
}

TEST(Neighbours, AreThoseOfAllPairs) {
  const std::vector<Grain> before = Room::grains(600);
  // Half of a periodic axis, and so little that bins share entries.
  for (const double radius : {1.5, 0.2}) {
    Particles<Grain> grains(device(), Room::domain(), 1500, radius);
    grains.add(before);
    Program([&] { meet(grains, grains); }).run();
    const std::vector<Grain> after = grains.read();
    ASSERT_EQ(after.size(), before.size());
    EXPECT_GT(std::ranges::count_if(after, &Grain::met), 100);
    expect_all_pairs(after, before, radius, true);
  }
}

TEST(Neighbours, MayBeMoreThanOnePassHolds) {
  std::vector<Grain> before = Room::grains(1500);
  for (Grain& grain : before) grain.position = {grain.position[0] / 64 - 1.03F, 1, 2};
  Particles<Grain> grains(device(), Room::domain(), 1500, 0.2);
  grains.add(before);
  Program([&] { meet(grains, grains); }).run();
  for (const Grain& grain : grains.read()) ASSERT_EQ(grain.met, 1500 * 1501 / 2 - 1 - grain.number);
}

TEST(Neighbours, MayBeOfAnotherSetThatHasChanged) {
  SKIP_UNLESS_FULL();
  Particles<Grain> grains(device(), Room::domain(), 50),
      others(device(), Room::domain(), 1500, 0.9);
  grains.add(Room::grains(50, 2));
  others.add(Room::grains(600));
  for (const bool is_recorded : {false, true}) {
    const auto step = [&] {
      meet(grains, others);
      others.for_each([](auto& p) { p.position[0] += p.charge; });
      meet(grains, others);
    };
    is_recorded ? Program(step).run(2) : step();
    expect_all_pairs(grains.read(), others.read(), 0.9, false);
  }
  others.clear();
  meet(grains, others);
  expect_all_pairs(grains.read(), {}, 0.9, false);
}

TEST(Neighbours, ComeInAnOrderThatNoHistoryChanges) {
  const auto results = [](int capacity, bool is_shuffled) {
    Particles<Grain> grains(device(), Room::domain(), capacity, 0.2);
    std::vector<Grain> values = Room::grains(600);
    for (Grain& grain : values) grain.position[0] *= 0.1F;
    grains.add(values);
    if (is_shuffled) {
      const auto flip = [](auto& p) { p.position[0] = -p.position[0]; };
      grains.for_each(flip);
      grains.sort();
      grains.for_each(flip);
    }
    Program([&] { meet(grains, grains); }).run();
    return numbers_of(grains.read());
  };
  EXPECT_EQ(results(1500, false), results(is_full_run() ? 70'000 : 1500, true));
}

TEST(Neighbours, ShareOneSortUntilSomethingMoves) {
  Particles<Grain> grains(Device::offline(), Room::domain(), 1500, 1);
  const auto statements_of_sort = [&] {
    const std::size_t before = detail::recorded_statements().size();
    grains.sort();
    return detail::recorded_statements().size() - before;
  };
  const Program step([&] {
    meet(grains, grains);
    EXPECT_EQ(statements_of_sort(), 0);
    grains.for_each([](auto& p) { p.position[0] += 1; });
    EXPECT_GT(statements_of_sort(), 0);
    grains.for_each([](auto& p) { remove(p); });
    EXPECT_GT(statements_of_sort(), 0);
  });
}

}  // namespace
}  // namespace heddle::test
