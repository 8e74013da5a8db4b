// What a move or a reset of one field does to the Programs that use it.
#include "runtime/objects/solvers.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using detail::Callback;

Array<int> line(const Ints& values, const Boundary& rule = {}) { return {device(), values, rule}; }

TEST(Moves, OfTemporariesFillAFieldAndLeaveItsRulesAndName) {
  Array<int> u = line({0, 0, 0}, Boundary::periodic()), v = line({1, 2, 3}, Boundary::fixed(9));
  Array<int> wide = line({4, 5, 6, 7, 8});
  u.set_name("u");
  v.set_name("v");
  const auto fills = [&](Callback<void()> fill, Callback<void()> shift, const Ints& expected) {
    fill();
    shift();
    EXPECT_EQ(u.read(), expected);
    EXPECT_EQ(u.name(), "u");
  };
  const auto now = [&] { u = u(1); };
  fills([&] { u = v.clone(); }, now, {2, 3, 1});
  fills([&] { u = line({7, 8, 9}); }, now, {8, 9, 7});
  const Program step(now), others([&] { v += wide.interior(); });
  const auto run = [&] { step.run(); };
  fills([&] { u = v.clone(); }, run, {2, 3, 1});
  fills([&] { u = line({7, 8, 9}, Boundary::mirror()); }, run, {8, 9, 7});
  fills([&] { u = wide.interior(); }, run, {6, 7, 5});
  fills([&] { u = v.interior(0); }, run, {2, 3, 1});
  EXPECT_TRUE(throws_with([&] { u = line({1, 2}); }, "shapes differ"));
  auto middle = wide.interior();
  middle = v.interior(0);
  EXPECT_EQ(wide.read(), (Ints{4, 1, 2, 3, 8}));
}

TEST(Moves, TakeTheProgramsOfBothFieldsToTheDestination) {
  Array<int> u = line({1, 2}), v = line({10, 20});
  const auto first = u.view({0}, {1});
  const HostView host(u);
  const Program add([&] { u += 1; }), twice([&] { for_each(2, [&](Index i) { v[i] *= 2; }); });
  const Program both([&] { u += v; });
  add.run();
  u = std::move(v);
  add.run();
  twice.run();
  EXPECT_EQ(u.read(), (Ints{22, 42}));
  EXPECT_EQ(first.read(), Ints{22});
  host.read([](std::span<const int> cells) { EXPECT_EQ(cells[1], 42); });
  EXPECT_TRUE(throws_with([&] { both.run(); }, "moved into the other", "moves_test.cpp"));
}

TEST(Moves, BetweenFieldsOfOneProgramAssignValues) {
  Array<int> u = line({1, 2}), next = line({0, 0});
  const Program step([&] { next = 2 * u; });
  for (int round = 0; round < 3; ++round) {
    step.run();
    u = std::move(next);  // NOLINT(bugprone-use-after-move)
  }
  EXPECT_EQ(u.read(), (Ints{8, 16}));
}

TEST(Moves, OfASolverOntoOneThatItReadsAreFoundOut) {
  struct Level {
    explicit Level(Array<int>* below) : u(line({1})), step([&] { u += below ? *below : u; }) {}
    Array<int> u;
    Program step;
  } low(nullptr), high(&low.u);
  low = std::move(high);
  EXPECT_TRUE(throws_with([&] { low.step.run(); }, "must be made again"));
}

TEST(Moves, OfAnotherShapeStopTheProgramsThatCannotFollow) {
  Plain s({device(), 4});
  Scalar<int> total(device());
  const Program measure([&] { total = sum(s.u); });
  s = Plain({device(), 4, 1, 3});
  measure.run();
  EXPECT_EQ(total.get(), 12);
  s = Plain({device(), 7});
  EXPECT_TRUE(throws_with([&] { measure.run(); }, "(4)", "a move", "(7)", "moves_test.cpp"));
}

TEST(Moves, OfSolversOnViewsOfOneFieldLeaveItsCells) {
  struct Patch {
    explicit Patch(Array<int> cells) : u(std::move(cells)), step([&] { u += 1; }) {}
    Array<int> u;
    Program step;
  };
  const Array<int> whole = line({10, 20, 30});
  std::vector<Patch> patches;
  for (const int k : {0, 1, 2}) patches.emplace_back(whole.view({k}, {k + 1}));
  const Program first([&] { patches[0].u += 1; });
  patches.erase(patches.begin());
  patches[0].step.run();
  EXPECT_EQ(patches[0].u.read(), Ints{21});
  EXPECT_EQ(whole.read(), (Ints{10, 21, 30}));
  EXPECT_TRUE(throws_with([&] { first.run(); }, "a move"));
}

TEST(Moves, GiveASolverItsRulesThoughItsProgramIsYetToBeMade) {
  ProgramFirst made({device(), 4, 1}), fresh({device(), 4, 2});
  struct Lazy {
    Array<int> u;
    std::optional<Program> step;
  } s{std::move(made.u), std::move(made.step)};
  fresh.step.reset();
  s.step->run();
  s = Lazy{std::move(fresh.u), {}};
  s.u = s.u(1);
  EXPECT_EQ(s.u.read(), (Ints{0, 0, 0, 2}));
}

TEST(Moves, CarryTheNameOfAFieldStoredByComponent) {
  OfVectors<Storage::by_component> a({device()}), b({device()});
  a.u.set_name("a");
  b.u.set_name("b");
  a.u = b.u.clone();
  EXPECT_EQ(a.u.name(), "a");
  a = std::move(b);
  EXPECT_EQ(a.u.name(), "b");
}

TEST(Moves, InABodyAssignValuesAtEachStepOrThrow) {
  Array<int> u = line({1, 2});
  Scalar<int> total(device());
  Program([&] {
    auto next = sum(u);
    total = std::move(next);
    u = u.clone();
    u += total;
  }).run(2);
  EXPECT_EQ(u.read(), (Ints{13, 14}));
  Plain a({device()}), b({device()}), c({device()});
  EXPECT_TRUE(throws_with([&] { Program([&] { a = std::move(b); }); }, "replacing a Program"));
  EXPECT_TRUE(throws_with([&] { Program([&] { std::swap(a, c); }); }, "moved from"));
}

TEST(Programs, SayThatTheyWereMovedFrom) {
  Plain a({device()});
  Program second = a.step;
  second.run();
  const Program third = std::move(a.step);
  EXPECT_EQ(third.steps_run(), 1);
  EXPECT_TRUE(throws_with([&] { a.advance(); }, "moved from"));
}

TEST(Resets, StopTheProgramsOfAFieldThatNothingCanSee) {
  Array<int> a = line({1, 2});
  a.set_name("a");
  const Program inner([&] { a += 1; });
  const Program outer([&] { inner.run(); });
  outer.run();
  const std::string place = "moves_test.cpp:" + std::to_string(__LINE__ + 1);
  a.reset(line({1, 2, 3}));
  for (const Program* each : {&inner, &outer, &inner})
    EXPECT_TRUE(throws_with([&] { each->run(); }, "\"a\" (2)", "reset()", place));
  EXPECT_EQ(inner.steps_run(), 1);
}

TEST(Resets, LeaveAProgramItsFieldWhileAnotherHandleSeesIt) {
  Array<int> a = line({1, 2}), b = line({1, 2});
  const Program step([&] { a += 1; }), other([&] { b += 1; });
  {
    Array<int> old = line({});
    old.reset(a);
    a.reset(line({0, 0, 0}));
    step.run();
    EXPECT_EQ(old.read(), (Ints{2, 3}));
  }
  EXPECT_TRUE(throws_with([&] { step.run(); }, "reset()"));
  std::exchange(b, line({0, 0, 0}));
  EXPECT_TRUE(throws_with([&] { other.run(); }, "replaced"));
}

TEST(Moves, OfACloneIntoACloneLeaveItsRules) {
  const Array<int> walled = line({0, 0, 0}, Boundary::fixed(9));
  const Array<int> ring = line({1, 2, 3}, Boundary::periodic());
  Array<int> w = walled.clone();
  w = ring.clone();
  w = w(1);
  EXPECT_EQ(w.read(), (Ints{2, 3, 9}));
}

TEST(Moves, ThatExchangeTwoBuffersOfOneProgramStopIt) {
  struct State {
    Array<int> cells;
  };
  State now{line({1, 2})}, next{line({0, 0})};
  const Program step([&] { next.cells = now.cells + 1; });
  step.run();
  std::swap(now, next);
  EXPECT_EQ(now.cells.read(), (Ints{2, 3}));
  EXPECT_TRUE(throws_with([&] { step.run(); }, "swap(u, v)"));
}

TEST(Resets, ReachCompoundFieldsAndTheValuesOfFaces) {
  OfVectors<Storage::interleaved> s({device()});
  s.u.reset(s.old);
  EXPECT_TRUE(throws_with([&] { s.advance(); }, "reset()"));

  Array<int> face = line({1, 2});
  Field<int, 2> u(device(), {2, 2}, Boundary::fixed(face));
  const Program step([&] { u = u(0, 1); });
  face.reset(line({3, 4}));
  EXPECT_TRUE(throws_with([&] { step.run(); }, "reset()"));
  u.set_boundary(Boundary::fixed(face));
  step.run();
  EXPECT_EQ(u.read(), (Ints{0, 0, 3, 4}));
}

}  // namespace
}  // namespace heddle::test
