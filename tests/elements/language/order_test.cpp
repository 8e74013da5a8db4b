// When statements run, and what a Program's body records.
#include <heddle/heddle.hpp>

#include "support/checks.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

TEST(Order, ABodyIsCalledOnceAndRunsOnlyWhenAsked) {
  Array<int> a(device(), 3);
  int calls = 0;
  const Program increment([&] {
    ++calls;
    a += 1;
  });
  increment.run(0);
  EXPECT_EQ(a.read(), Ints(3, 0));
  increment.run();
  increment.run(4);
  EXPECT_TRUE(throws_with([&] { increment.run(-1); }, "-1"));
  device().wait();
  EXPECT_EQ(a.read(), Ints(3, 5));
  EXPECT_EQ(calls, 1);
}

TEST(Order, AnEmptyProgramDoesNothing) {
  const Program nothing([] {});
  nothing.run(3);
  EXPECT_EQ(nothing.source().find("__kernel"), std::string::npos);
}

TEST(Order, AStatementReadsBeforeItWrites) {
  const int n = on_oclgrind() ? 1 << 10 : 1 << 20;
  Array<int> a(device(), counting(n), Boundary::periodic());
  a = a(-1);
  a = a(-1);
  EXPECT_TRUE(a.read() == tabulate(n, [&](int i) { return (i + n - 2) % n; }));
}

TEST(Order, OverlappingViewsReadBeforeTheyWrite) {
  constexpr int n = 1000;
  Array<int> a(device(), counting(n));
  a.view({1}, {n}) = a.view({0}, {n - 1});
  EXPECT_EQ(a.read(), tabulate(n, [](int i) { return std::max(i - 1, 0); }));
}

TEST(Order, StatementsActOneAfterAnother) {
  Array<int> a(device(), Ints{1, 2, 3, 4}, Boundary::periodic());
  Array<int> b(device(), 4, Boundary::fixed(100)), c(device(), 4);
  Program([&] {
    b = 10 * a;
    c = b(1) + a(-1);
    a = c - sum(b);
    b = a(1);
  }).run();
  EXPECT_EQ(c.read(), (Ints{24, 31, 42, 103}));
  EXPECT_EQ(a.read(), (Ints{-76, -69, -58, 3}));
  EXPECT_EQ(b.read(), (Ints{-69, -58, 3, -76}));
}

TEST(Order, GhostCellsAreFilledBeforeTheInteriorReadsThem) {
  Array<int> a(device(), Ints{0, 1, 2, 3, 0});
  auto inner = a.view({1}, {4});
  Program([&] {
    a.view({0}, {1}) = a.view({3}, {4});
    a.view({4}, {5}) = a.view({1}, {2});
    inner = inner(-1) + inner(1);
  }).run(2);
  EXPECT_EQ(a.read(), (Ints{3, 7, 8, 9, 5}));
}

TEST(Order, AnItemKernelSeesAFieldThatWasUpdatedInPlace) {
  Array<int> a(device(), Ints{1, 2, 3}, Boundary::periodic());
  const Program step([&] {
    a = a(1);
    for_each(1, [&](Index i) { a[i] *= 10; });
  });
  step.run(2);
  EXPECT_EQ(a.read(), (Ints{30, 1, 20}));
  a.write({4, 5, 6});
  step.run();
  EXPECT_EQ(a.read(), (Ints{50, 6, 4}));
}

TEST(Bodies, RecordSwaps) {
  Array<int> older(device(), Ints{0}), newer(device(), Ints{1});
  const Program fibonacci([&] {
    older += newer;
    swap(older, newer);
  });
  EXPECT_EQ(newer.read(), Ints{1});
  fibonacci.run(3);
  EXPECT_EQ(newer.read(), Ints{3});
  fibonacci.run(6);
  EXPECT_EQ(older.read(), Ints{34});
  EXPECT_EQ(newer.read(), Ints{55});
}

TEST(Bodies, RecordAssignmentsToScalars) {
  Scalar<int> time(device(), 0), reset(device(), 1);
  Array<int> a(device(), 2);
  const Program step([&] {
    a += time * reset;
    reset = 10;
    time += 2;
  });
  EXPECT_EQ(reset.get(), 1);
  step.run(3);
  EXPECT_EQ(time.get(), 6);
  EXPECT_EQ(a.read(), Ints(2, 60));
  time = 1;
  reset = 3;
  step.run();
  EXPECT_EQ(a.read(), Ints(2, 63));
}

TEST(Bodies, RecordRunsOfOtherProgramsWhichCountTheirOwnSteps) {
  Array<std::int64_t> inner_log(device(), 1), outer_log(device(), 1);
  const Program inner([&] { inner_log = 10 * inner_log + step_index(); });
  const Program outer([&] {
    inner.run(2);
    outer_log = 10 * outer_log + step_index() + 1;
  });
  inner.run();
  outer.run(2);
  inner.run();
  outer.run();
  EXPECT_EQ(inner_log.read()[0], 1234567);
  EXPECT_EQ(outer_log.read()[0], 123);
}

TEST(Bodies, MayMakeAProgramOfTheirOwn) {
  Array<int> a(device(), Ints{1});
  Program([&] {
    const auto before = a + 0;
    Program([&] { a *= 2; }).run(3);
    a += before;
  }).run(2);
  EXPECT_EQ(a.read(), Ints{81});
}

TEST(Bodies, ProbeByStepIndex) {
  Array<int> a(device(), Ints{1, 5}), probe(device(), 4);
  const Program step([&] {
    a *= 2;
    for_each(1, [&](Index) { probe[step_index()] = a[1]; });
  });
  step.run(3);
  step.run();
  EXPECT_EQ(probe.read(), (Ints{10, 20, 40, 80}));
  EXPECT_TRUE(throws_with([] { step_index(); }, "step_index", "Program"));
}

TEST(Bodies, StartTheirOwnFieldsAtZeroEachStep) {
  Array<int> total(device(), 4);
  Program([&] {
    Array<int> scratch(device(), 4, Boundary::fixed(0));
    Scalar<int> offset(device(), 1);
    scratch.view({1}, {3}) += 5;
    offset += 1;
    total += scratch(1) + offset;
    scratch = 1000;
  }).run(3);
  EXPECT_EQ(total.read(), (Ints{21, 21, 6, 6}));
}

TEST(Bodies, RefuseWhatNeedsTheHost) {
  Array<int> a(device(), Ints{1, 2});
  const Scalar<int> s(device(), 1);
  const auto refused = [](const char* name, const std::function<void()>& action) {
    EXPECT_TRUE(throws_with([&] { Program{action}; }, name, "Program"));
    EXPECT_TRUE(throws_with([&] { for_each(1, [&](Index) { action(); }); }, name, "for_each"));
  };
  refused("read", [&] { a.read(); });
  refused("write", [&] { a.write({3, 4}); });
  refused("write", [&] { a.write_async({3, 4}); });
  refused("get", [&] { s.get(); });
  refused("wait", [&] { device().wait(); });
  refused("set_boundary", [&] { a.set_boundary(0, Side::low, Boundary::mirror()); });
  EXPECT_EQ(a.read(), (Ints{1, 2}));
}

TEST(Bodies, ThatThrowLeaveNothingBehind) {
  Array<int> a(device(), 3);
  const auto broken = [&] {
    a = 7;
    for_each(3, [&](Index i) { if_(i > 0, [] { throw std::logic_error("the user's own"); }); });
  };
  EXPECT_THROW(Program{broken}, std::logic_error);
  a += 1;
  EXPECT_EQ(a.read(), Ints(3, 1));
}

}  // namespace
}  // namespace heddle::test
