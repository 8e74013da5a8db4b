#include <gmock/gmock.h>

#include "runtime/algorithms/architectures.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

TEST(Probe, RecordsEachStepAndWrapsRound) {
  Field<int, 2> u(device(), {3, 2}), cells(device(), {2, 3});
  Field<int, 3> corner(device(), {2, 1, 2});
  Array<int> totals(device(), 5), cell(device(), 3);
  u.write(counting(6));
  const Program step([&] {
    probe(totals.view(1, 4), sum(u));
    probe(cell, u, {1, 1});
    probe(corner, -u.view({0, 0}, {2, 1}));
    u += 10;
    probe(cells, u, {{2, 0}, {0, 1}});
  });
  step.run(2);
  EXPECT_THAT(totals.read(), ElementsAre(0, 15, 75, 0, 0));
  EXPECT_THAT(cell.read(), ElementsAre(4, 14, 0));
  EXPECT_THAT(corner.read(), ElementsAre(0, -1, -10, -11));
  EXPECT_THAT(cells.read(), ElementsAre(12, 13, 22, 23, 0, 0));
  step.run(2);
  EXPECT_THAT(totals.read(), ElementsAre(0, 195, 75, 135, 0));
  EXPECT_THAT(cell.read(), ElementsAre(34, 14, 24));
}

TEST(Probe, RejectsWhatDoesNotFit) {
  Field<int, 2> u(device(), {3, 2}), pairs(device(), {2, 9});
  Array<int> series(device(), 9), empty(device(), 0);
  const auto recording = [](auto body) { return [body] { const Program program(body); }; };
  EXPECT_TRUE(throws_with([&] { probe(series, u, {0, 0}); }, "Program"));
  EXPECT_TRUE(throws_with(recording([&] { probe(series, u, {0, 2}); }), "(0, 2)", "3 x 2"));
  EXPECT_TRUE(throws_with(recording([&] { probe(empty, u, {0, 0}); }), "no step"));
  EXPECT_TRUE(throws_with(recording([&] { probe(series, u); }), "one value", "3 x 2"));
  EXPECT_TRUE(throws_with(recording([&] {
                            probe(pairs, u, {{0, 0}, {1, 0}, {2, 0}});
                          }),
                          "2 cells", "lists 3"));
}

}  // namespace
}  // namespace heddle::test
