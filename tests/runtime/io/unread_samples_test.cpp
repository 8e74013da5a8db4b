// A probe overwrites no sample that nothing has read.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

/// Records 1, 2, 3 and so on.
struct Gauge {
  Scalar<int> value{device()};
  Array<int> series{device(), 10};
  Program step{[&] {
    value += 1;
    probe(series, value);
  }};
};

::testing::AssertionResult is_refused(const Program& program, std::int64_t steps) {
  return throws_with([&] { program.run(steps); }, "overwrite", "10 steps", "samples_test.cpp");
}

TEST(UnreadSamples, ARunThatWouldLoseOneDoesNotStart) {
  const Gauge gauge;
  EXPECT_TRUE(is_refused(gauge.step, 13));
  EXPECT_EQ(gauge.value.get(), 0);
  gauge.step.run(7);
  gauge.step.run(3);
  gauge.step.report();
  EXPECT_TRUE(is_refused(gauge.step, 1));
  EXPECT_EQ(gauge.step.steps_run(), 10);
  EXPECT_THAT(gauge.series.read(), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  gauge.step.run(3);
  EXPECT_THAT(gauge.series.read(), ElementsAre(11, 12, 13, 4, 5, 6, 7, 8, 9, 10));
}

TEST(UnreadSamples, AReadOfSomeSlotsFreesThose) {
  const Gauge gauge;
  gauge.step.run(10);
  EXPECT_THAT(gauge.series.view(0, 2).read(), ElementsAre(1, 2));
  EXPECT_THAT(gauge.series.view(3, 5).read(), ElementsAre(4, 5));
  EXPECT_TRUE(is_refused(gauge.step, 3));
  gauge.step.run(2);
  EXPECT_THAT(gauge.series.view(2, 3).read(), ElementsAre(3));
  gauge.step.run(3);
  EXPECT_TRUE(is_refused(gauge.step, 1));
}

TEST(UnreadSamples, CalledProgramsCount) {
  const Gauge gauge;
  const Program outer([&] { gauge.step.run(4); });
  EXPECT_TRUE(is_refused(outer, 3));
  outer.run(2);
  EXPECT_TRUE(is_refused(gauge.step, 3));
  gauge.step.run(2);
  EXPECT_THAT(gauge.series.read(), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
}

TEST(UnreadSamples, TheDeviceMayReadThem) {
  const Gauge gauge;
  Scalar<int> total(device());
  const auto batches_of = [&](int steps) {
    return Program([&] {
      gauge.step.run(steps);
      total += max(gauge.series);
    });
  };
  EXPECT_TRUE(is_refused(batches_of(11), 1));
  batches_of(10).run(3);
  EXPECT_EQ(total.get(), 10 + 20 + 30);
  batches_of(1).run(25);
  gauge.step.run(10);
  EXPECT_EQ(max(gauge.series).get(), 65);
  gauge.step.run(10);
  EXPECT_EQ(gauge.value.get(), 75);
}

TEST(UnreadSamples, ANewCountOrANewSolverStartsAgain) {
  Gauge gauge;
  gauge.step.run(10);
  gauge.step.set_steps_run(0);
  gauge.step.run(10);
  gauge = Gauge();
  gauge.step.run(10);
  EXPECT_TRUE(is_refused(gauge.step, 1));
  const Program other([&] { probe(gauge.series, gauge.value); });
  EXPECT_TRUE(is_refused(other, 1));
  EXPECT_THAT(gauge.series.read(), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
}

}  // namespace
}  // namespace heddle::test
