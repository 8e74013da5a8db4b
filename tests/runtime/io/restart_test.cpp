// A Program's count of steps across a checkpoint.
#include "runtime/io/scratch.hpp"

#ifdef HEDDLE_HAS_HDF5

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using Restart = Scratch;

/// Adds the count of a Program that it runs twice a step: after n steps, u is n (2n - 1).
struct Solver {
  FieldList fields() const { return {{"u", u}}; }
  FieldList all() const { return {{"u", u}, {"step", step}}; }

  Array<std::int64_t> u{device(), 1};
  Program source{[&] { u += step_index(); }};
  Program step{[&] { source.run(2); }};
};

TEST_F(Restart, AProgramIsAnEntry) {
  const Solver first, second;
  first.step.run(3);
  Writer writer;
  writer.save_checkpoint(path("c.h5"), 99, first.all());
  first.step.run(2);
  writer.wait();
  for (const Solver* solver : {&first, &second}) {
    load_checkpoint(path("c.h5"), solver->all());
    EXPECT_EQ(solver->step.steps_run(), 3);
    solver->step.run(4);
    EXPECT_THAT(solver->u.read(), ElementsAre(7 * 13));
  }
  EXPECT_TRUE(throws_with([&] { save_npy(path("p.npy"), first.step); }, "checkpoint"));
  save_checkpoint(path("c.h5"), 0, first.fields());
  EXPECT_TRUE(throws_with([&] { load_checkpoint(path("c.h5"), first.all()); }, "Program 'step'"));
}

TEST_F(Restart, ACountThatNobodySetIsRefused) {
  Solver first, second;
  first.step.run(3);
  save_checkpoint(path("c.h5"), 3, first.fields());
  for (int round = 0; round < 2; ++round) {
    load_checkpoint(path("c.h5"), second.fields());
    second.step.run(0);
    second.step.set_steps_run(3);
    EXPECT_TRUE(throws_with([&] { second.step.run(4); }, "set_steps_run", "restart_test.cpp"));
    EXPECT_THAT(second.u.read(), ElementsAre(3 * 5));
    second.source.set_steps_run(6);
    second.step.run(3);
    second.step.run();
    EXPECT_THAT(second.u.read(), ElementsAre(7 * 13));
  }
  first.step.run(4);  // its fields were not restored
  EXPECT_THAT(first.u.read(), ElementsAre(7 * 13));
}

TEST_F(Restart, OnlyAProgramThatCountsIsRefused) {
  Array<int> u(device(), 1), series(device(), 4);
  save_checkpoint(path("c.h5"), 2, {{"u", u}});
  load_checkpoint(path("c.h5"), {{"u", u}});
  Program([&] { u += 1; }).run();
  Program gauge([&] { probe(series, u, {0}); });
  EXPECT_TRUE(throws_with([&] { gauge.run(); }, "probe", "set_steps_run"));
  Scalar<int> forcing(device());
  const Program source([&] { forcing = cast<int>(step_index()); }), solver([&] { u += forcing; });
  EXPECT_TRUE(throws_with([&] { source.run(); }, "set_steps_run"));
  gauge.set_steps_run(2);
  gauge.run();
  EXPECT_THAT(series.read(), ElementsAre(0, 0, 1, 0));
}

TEST_F(Restart, ItFollowsASolverThatIsMoved) {
  Solver solver, restored;
  save_checkpoint(path("c.h5"), 3, solver.fields());
  load_checkpoint(path("c.h5"), restored.fields());
  solver = std::move(restored);
  EXPECT_TRUE(throws_with([&] { solver.step.run(); }, "set_steps_run"));
  solver = Solver();
  solver.step.run(2);
  EXPECT_THAT(solver.u.read(), ElementsAre(2 * 3));
}

}  // namespace
}  // namespace heddle::test

#endif
