#include <gmock/gmock.h>

#include <cmath>
#include <heddle/export.hpp>
#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(When, DecidesAtOnceOutsideAProgram) {
  Array<int> u(device(), 4);
  const Scalar<bool> yes(device(), true);
  when(yes, [&] { u += 1; });
  when(max(u) > 5, [&] { u += 10; });
  when(true, [&] { u += 100; });
  EXPECT_THAT(u.read(), Each(101));
}

TEST(When, SkipsGroupsAtomicsGuardsAndProbes) {
  Array<int> u(device(), 128), total(device(), 1), series(device(), 6);
  const Program step([&] {
    u += 1;
    when(step_index() % 2 == 1, [&] {
      for_each_group(2, 64, [&](const Index& group, const Index& item) {
        const auto part = group_sum(u[64 * group + item]);
        // The subscript strays in the steps that are skipped.
        if_(item == 0, [&] { atomic_add(total[1 - step_index() % 2], part); });
      });
      probe(series, u, {3});
    });
  });
  step.run(6);
  EXPECT_THAT(total.read(), ElementsAre(128 * (2 + 4 + 6)));
  EXPECT_THAT(series.read(), ElementsAre(0, 2, 0, 4, 0, 6));
}

TEST(When, SeesAScalarThatTheHostChangesAndKeepsEarlierValues) {
  Array<int> u(device(), 8), v(device(), 8);
  Scalar<bool> is_on(device(), false);
  const Program step([&] {
    const auto before = u + 1;
    when(is_on, [&] { u = before + 1; });
    v = before;
  });
  step.run(3);
  is_on = true;
  step.run(2);
  EXPECT_THAT(u.read(), Each(4));
  EXPECT_THAT(v.read(), Each(3));
}

TEST(Every, FillsConsecutiveSlotsAndKeepsTheTilesBetween) {
  const auto energies = [](const Options& options) {
    Field<float, 2> u(device(), {96, 64}, Boundary::periodic());
    Array<float> series(device(), 4);
    u = cast<float>(u.index(0) * u.index(1) % 7);
    const Program step(
        [&] {
          u += 0.125 * laplacian(u);
          every(10, [&] { probe(series, max(u)); });
        },
        options);
    EXPECT_EQ(step.source(20).find("4 steps") != std::string::npos, options.tile_depth == 4);
    for (const int steps : {3, 20, 17}) step.run(steps);
    EXPECT_TRUE(throws_with([&] { step.run(1); }, "nothing has read", "40 steps"));
    return series.read();
  };
  Field<float, 2> u(device(), {96, 64}, Boundary::periodic());
  u = cast<float>(u.index(0) * u.index(1) % 7);
  std::vector<float> expected;
  for (int step = 0; step < 31; ++step) {
    u += 0.125 * laplacian(u);
    if (step % 10 == 0) expected.push_back(max(u).get());
  }
  EXPECT_EQ(energies({.tile_depth = 4}), expected);
  EXPECT_EQ(energies({.tile_depth = 1}), expected);
}

TEST(Every, NestsAndFollowsTheCountOfSteps) {
  Scalar<std::int64_t> total(device(), 0);
  Array<std::int64_t> series(device(), 3);
  Program step([&] {
    every(4, [&] {
      total += 1;
      every(6, [&] { probe(series, step_index()); });
    });
  });
  step.set_steps_run(11);
  step.run(26);
  EXPECT_EQ(total.get(), 7);
  EXPECT_THAT(series.read(), ElementsAre(36, 12, 24));
  EXPECT_EQ(step.steps_run(), 37);
}

TEST(RepeatUntil, StopsInTheRoundOfItsCondition) {
  Array<int> u(device(), 16, Boundary::periodic());
  Scalar<int> goal(device(), 0);
  Scalar<std::int64_t> rounds(device(), 0);
  const Program count([&] {
    u = 0;
    rounds = repeat_until(1000, [&] {
      u = u(1) + 1;
      return min(u) >= goal;
    });
  });
  for (const int wanted : {0, 5, 5, 300, 2, 1000, 64, 65}) {
    goal = wanted;
    count.run();
    EXPECT_EQ(rounds.get(), std::max(wanted, 1));
    EXPECT_THAT(u.read(), Each(std::max(wanted, 1)));
  }
  goal = 1001;
  count.run();
  EXPECT_TRUE(throws_with([&] { device().wait(); }, "1000 rounds", "control_test.cpp:"));
  EXPECT_THAT(u.read(), Each(1000));
}

TEST(RepeatUntil, EndsConjugateGradientsBeforeTheyDivideByZero) {
  Array<float> x(device(), 3), r(device(), 3), p(device(), 3);
  r = 1;
  p = r;
  Scalar<float> norm = sum(r * r);
  const auto rounds = repeat_until(100, [&] {
    const auto length = norm / sum(2 * p * p);
    x += length * p;
    r -= length * 2 * p;
    const auto next = sum(r * r);
    p = r + next / norm * p;
    norm = next;
    return norm < 1e-12;
  });
  EXPECT_EQ(rounds.get(), 1);
  EXPECT_THAT(x.read(), Each(0.5));
  EXPECT_THAT(p.read(), Each(0));
}

TEST(RepeatUntil, ThrowsIfItsConditionIsNaN) {
  Scalar<float> x(device(), -1);
  repeat_until(20, [&] {
    x = sqrt(x);
    return x < 1e-6;
  });
  EXPECT_TRUE(throws_with([&] { x.get(); }, "20 rounds"));
}

TEST(RunUntil, LeavesTheStateOfExactlyThatStep) {
  for (const Options& options : {Options{}, Options{.tile_depth = 4}, Options{.in_place = true}}) {
    Array<int> right(device(), 64, Boundary::periodic()), left(device(), 64, Boundary::periodic());
    Array<int> series(device(), 30);
    right = cast<int>(right.index(0));
    const Program step(
        [&] {
          const auto from_left = right(-1), from_right = left(1);
          right = from_left + 1;
          left = from_right - 1;
        },
        options);
    EXPECT_EQ(step.run_until(100, [&] { return min(left) <= -7; }), 7);
    EXPECT_EQ(right.read()[9], 9);
    EXPECT_EQ(step.run_until(4, [&] { return min(left) > 0; }), 4);
    EXPECT_EQ(step.run_until(0, [&] { return min(left) < 0; }), 0);
    EXPECT_EQ(step.run_until(100, [] { return step_index() == 19; }), 9);
    step.run(3);
    EXPECT_EQ(step.steps_run(), 23);
    EXPECT_THAT(left.read(), Each(-23));
    EXPECT_EQ(right.read()[30], 30);
  }
}

TEST(RunUntil, RecordsProbesUpToItsEndAndLosesNone) {
  Scalar<int> time(device(), 0);
  Array<int> series(device(), 5);
  const Program step([&] {
    time += 2;
    probe(series, time);
  });
  EXPECT_EQ(step.run_until(1'000'000'000, [&] { return time >= 6; }), 3);
  EXPECT_TRUE(
      throws_with([&] { step.run_until(100, [&] { return time >= 100; }); }, "nothing has read"));
  EXPECT_EQ(step.steps_run(), 5);
  EXPECT_THAT(series.read(), ElementsAre(2, 4, 6, 8, 10));
}

TEST(RunUntil, StopsOnceACheckHasFailed) {
  Array<int> u(device(), 4);
  const Program step([&] { for_each(1, [&](const Index&) { u[step_index()] = 1; }); });
  EXPECT_TRUE(throws_with([&] { step.run_until(1'000'000'000, [&] { return min(u) > 1; }); },
                          "control_test.cpp:"));
}

TEST(RepeatUntil, StopsOnceACheckHasFailed) {
  Array<int> u(device(), 4);
  Scalar<int> place(device(), 0);
  const auto rounds = repeat_until(1'000'000'000, [&] {
    place += 1;
    return u[place] > 0;
  });
  EXPECT_TRUE(throws_with([&] { device().wait(); }, "out of range"));
  EXPECT_LT(rounds.get(), 300);
}

TEST(Controls, FollowTheirFieldsThroughMovesAndNewRules) {
  struct Solver {
    explicit Solver(int n)
        : u(device(), n, Boundary::fixed(1)), step([&] {
            when(max(u) < 100, [&] { u = u(-1); });
            every(2, [&] { u += 10; });
          }) {}
    Array<int> u;
    Program step;
  };
  std::vector<Solver> solvers;
  for (const int n : {2, 3, 4}) solvers.emplace_back(n);
  solvers.erase(solvers.begin());
  solvers[0].step.run(2);
  solvers[0].u.set_boundary(Boundary::fixed(5));
  solvers[0].step.run(1);
  EXPECT_THAT(solvers[0].u.read(), ElementsAre(15, 11, 21));
  EXPECT_THAT(solvers[1].u.read(), Each(0));
}

TEST(Controls, AreInTheSourceAndTheReport) {
  Array<float> u(device(), 64);
  const Program step([&] {
    every(3, [&] { u += 12345; });
    when(max(u) > 1, [&] { u *= 23456; });
  });
  for (const std::string& text : {step.source(), step.source(4), step.source(Dialect::cuda)}) {
    EXPECT_THAT(text, HasSubstr("12345"));
    EXPECT_THAT(text, HasSubstr("23456"));
  }
  EXPECT_THAT(step.report(), HasSubstr("every"));
  EXPECT_THAT(u.read(), Each(0));
  EXPECT_TRUE(throws_with([&] { export_program(step, ::testing::TempDir() + "controls"); }, "every",
                          "control_test.cpp:"));
}

TEST(Controls, RefuseWhatHasNoMeaning) {
  Array<float> u(device(), 8), series(device(), 8);
  const auto nothing = [] {};
  const auto ends = [&] { return max(u) >= 0; };
  EXPECT_TRUE(throws_with([&] { when(u > 0, nothing); }, "one value", "control_test.cpp:"));
  EXPECT_TRUE(throws_with([&] { every(2, nothing); }, "Program's body"));
  EXPECT_TRUE(throws_with([&] { Program([&] { every(0, nothing); }); }, "period"));
  EXPECT_TRUE(throws_with([&] { repeat_until(0, ends); }, "at least one round"));
  EXPECT_TRUE(throws_with([&] { for_each(1, [&](const Index&) { when(true, nothing); }); }, "if_"));
  const auto probes = [&] {
    probe(series, max(u));
    return ends();
  };
  EXPECT_TRUE(throws_with([&] { Program([&] { repeat_until(2, probes); }); }, "probe"));
  const Program step([&] { u += 1; });
  EXPECT_TRUE(throws_with([&] { step.run_until(-1, ends); }, "-1"));
  EXPECT_TRUE(throws_with([&] { Program([&] { step.run_until(2, ends); }); }, "run_until"));
  EXPECT_THAT(u.read(), Each(0));
}

}  // namespace
}  // namespace heddle::test
