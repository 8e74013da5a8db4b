// Which value an expression has, and what assigning, copying, moving and swapping do.
#include <heddle/heddle.hpp>
#include <optional>

#include "support/checks.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

TEST(Values, OfElementsAreThoseWhereTheyWereWritten) {
  Array<int> a(device(), Ints{1, 2}), b(device(), Ints{3, 4}), c(device(), 2);
  for_each(2, [&](Index i) {
    auto old_a = a[i];
    a[i] = b[i];
    b[i] = old_a;
    auto copy = a[i];
    copy = 100;  // only the temporary stores
    copy += 1;
    Var<int> v = 1;
    const auto twice = 2 * v;
    v = 50;
    c[i] = copy + twice + a[i];
  });
  EXPECT_EQ(a.read(), (Ints{3, 4}));
  EXPECT_EQ(b.read(), (Ints{1, 2}));
  EXPECT_EQ(c.read(), (Ints{106, 107}));
}

TEST(Values, OfFieldsInAProgramAreThoseWhereTheyWereWritten) {
  Array<int> a(device(), Ints{1, 2, 3}, Boundary::periodic()), b(device(), Ints{4, 5, 6});
  Scalar<int> s(device(), 7);
  Checks::run([&](Checks& check) {
    const Expr<int> old_a = a;
    const auto scaled = s * a;
    a = b;
    b = old_a;
    s = sum(a);
    check(old_a(1), {2, 3, 1});
    swap(a, b);
    for_each(3, [&](Index i) { a[i] = -1; });
    check(scaled + s, {22, 29, 36});
    check(old_a(-1) + b, {7, 6, 8});
    check(sum(old_a), {6});
  });
}

TEST(Values, OfAScalarReachALaterItemKernelUnchanged) {
  Scalar<int> s(device(), 7);
  Checks::run([&](Checks& check) {
    const auto before = s + 1;
    s = 100;
    auto& out = check.output<int>({108, 108});
    for_each(2, [&](Index i) { out[i] = before + s; });
  });
}

TEST(Staleness, FollowsEveryKindOfChange) {
  Array<int> a(device(), 3), other(device(), 3), out(device(), 3);
  const Program increment([&] { a += 1; });
  a.set_name("pressure");
  const auto goes_stale = [&](const std::function<void()>& change) {
    const auto expression = a + 1;
    change();
    return throws_with([&] { out = expression; }, "pressure", "changed");
  };
  EXPECT_TRUE(goes_stale([&] { a += 1; }));
  EXPECT_TRUE(goes_stale([&] { a.write({1, 2, 3}); }));
  EXPECT_TRUE(goes_stale([&] { a.write_async({1, 2, 3}); }));
  EXPECT_TRUE(goes_stale([&] { a.view({0}, {1}).write({5}); }));
  EXPECT_TRUE(goes_stale([&] { swap(other, a); }));
  EXPECT_TRUE(goes_stale([&] { increment.run(); }));
  EXPECT_TRUE(goes_stale([&] { Program([&] { increment.run(); }).run(); }));
  EXPECT_TRUE(goes_stale([&] { Program([&] { swap(a, other); }).run(); }));
  EXPECT_TRUE(goes_stale([&] { for_each(3, [&](Index i) { a[i] = 0; }); }));
  EXPECT_TRUE(goes_stale([&] { for_each(3, [&](Index) { atomic_add(a[0], 1); }); }));
  EXPECT_EQ(out.read(), Ints(3));
}

TEST(Staleness, IsFoundInEveryKindOfUse) {
  Array<int> a(device(), 3);
  Scalar<int> s(device(), 1);
  const auto expression = s + 1;
  a = expression;  // so that the kernel is already known below
  s = 2;
  EXPECT_TRUE(throws_with([&] { a = expression; }, "changed"));
  EXPECT_TRUE(throws_with([&] { sum(a * expression); }, "changed"));
  EXPECT_TRUE(throws_with([&] { Scalar<int>{expression}; }, "changed"));
  EXPECT_TRUE(throws_with([&] { for_each(3, [&](Index i) { a[i] = expression; }); }, "changed"));
}

TEST(Staleness, SparesWhatHasNotChanged) {
  Array<int> a(device(), Ints{1, 2, 3}), out(device(), 3);
  const auto x = cast<int>(a.index(0));
  const auto expression = a + 1;
  out = expression;
  a.read();
  const Program unused([&] { a = x; });
  Program([&] { out = a + 1; }).run();
  out = expression;
  EXPECT_EQ(out.read(), (Ints{2, 3, 4}));
  a.write({7, 7, 7});
  unused.run();
  EXPECT_EQ(a.read(), (Ints{0, 1, 2}));
}

TEST(Staleness, KeepsExpressionsOnTheirSideOfABody) {
  Array<int> a(device(), 3);
  const Scalar<int> s(device(), 1);
  const auto outside = a + 1, of_scalar = s + 1;
  EXPECT_TRUE(throws_with([&] { Program([&] { a = outside; }); }, "outside", "lambda"));
  EXPECT_TRUE(throws_with([&] { Program([&] { a = a * of_scalar; }); }, "outside", "lambda"));
  Expr<int> leaked;
  const Program first([&] { leaked = a + 1; });
  EXPECT_TRUE(throws_with([&] { a = leaked; }, "Program"));
  EXPECT_TRUE(throws_with([&] { Program([&] { a = leaked; }); }, "Program"));
}

TEST(Handles, AnExprRebindsWithoutStoring) {
  Array<int> a(device(), Ints{1, 2, 3}), out(device(), 3);
  Expr<int> e = a;
  const Expr<int> copy = e;
  e = 5;
  e += copy;
  out = e;
  EXPECT_EQ(a.read(), (Ints{1, 2, 3}));
  EXPECT_EQ(out.read(), (Ints{6, 7, 8}));
}

TEST(Handles, AssigningAFieldAssignsValuesEvenWhenMoving) {
  Array<int> a(device(), 3), b(device(), Ints{1, 2, 3});
  const auto window = a.view({1}, {3});
  a.set_name("a");
  a = b;
  b.write({4, 5, 6});
  EXPECT_EQ(window.read(), (Ints{2, 3}));
  a = std::move(b);  // NOLINT(performance-move-const-arg): that it copies is the point
  EXPECT_EQ(window.read(), (Ints{5, 6}));
  EXPECT_EQ(a.name(), "a");
  EXPECT_TRUE(throws_with([&] { a = Array<int>(device(), 4); }, "3", "4"));
}

TEST(Handles, ACloneIsSeparateAndResetShares) {
  static_assert(!std::is_copy_constructible_v<Array<int>>);
  Array<int> a(device(), Ints{1, 2, 3}, Boundary::periodic());
  auto copy = a.clone();
  copy = copy(1);
  EXPECT_EQ(a.read(), (Ints{1, 2, 3}));
  EXPECT_EQ(copy.read(), (Ints{2, 3, 1}));
  a.reset(Array<int>(device(), Ints{8, 9}));
  EXPECT_EQ(a.read(), (Ints{8, 9}));
}

TEST(Handles, AMovedFromFieldSaysSo) {
  Array<int> a(device(), Ints{1, 2, 3});
  Array<int>& old = a;
  const Array<int> b = std::move(a);
  EXPECT_TRUE(throws_with([&] { old = b; }, "moved"));
  EXPECT_TRUE(throws_with([&] { old.read(); }, "moved"));
  EXPECT_TRUE(throws_with([&] { old + 1; }, "moved"));
  old.reset(b);
  EXPECT_EQ(old.read(), (Ints{1, 2, 3}));
}

TEST(Handles, CopyingAScalarCopiesItsValue) {
  Scalar<int> a(device(), 1);
  Scalar<int> b = a;
  a = 2;
  const Scalar<int> c = a * 10 + b;
  const std::vector<Scalar<int>> copies(3, c);
  b = Scalar<int>(device(), 5);
  std::swap(a, b);
  EXPECT_EQ(a.get(), 5);
  EXPECT_EQ(b.get(), 2);
  EXPECT_EQ(copies[2].get(), 21);
}

TEST(Handles, AProgramSeesAScalarThatWasMoveAssigned) {
  Array<int> a(device(), Ints{1, 2, 3});
  Scalar<int> total(device());
  const Program subtract([&] { a -= total; });
  total = sum(a);
  subtract.run();
  EXPECT_EQ(a.read(), (Ints{-5, -4, -3}));
}

TEST(Swaps, ExchangeContentsUnderABuiltProgramAndLeaveRules) {
  Array<int> u(device(), Ints{1, 2, 3}, Boundary::periodic());
  Array<int> v(device(), Ints{4, 5, 6}, Boundary::fixed(0)), out(device(), 3);
  const auto window = u.view({0}, {2});
  const Program shift([&] { out = u(1); });
  shift.run();
  swap(u, v);
  shift.run();
  EXPECT_EQ(out.read(), (Ints{5, 6, 4}));
  EXPECT_EQ(window.read(), (Ints{4, 5}));
  std::swap(u, v);
  swap(u, u);
  shift.run();
  EXPECT_EQ(out.read(), (Ints{2, 3, 1}));
  EXPECT_EQ(v.read(), (Ints{4, 5, 6}));
}

TEST(Swaps, ServeTheStandardAlgorithms) {
  std::vector<Array<int>> levels;
  for (const int level : {0, 1, 2}) levels.emplace_back(device(), Ints{level});
  std::reverse(levels.begin(), levels.end());
  std::ranges::swap(levels[0], levels[1]);
  EXPECT_EQ(tabulate(3, [&](int i) { return levels[i].read()[0]; }), (Ints{1, 2, 0}));
}

TEST(Swaps, OfPartsOfFieldsAreRefused) {
  Array<int> a(device(), Ints{1, 2, 3, 4}), b(device(), 2);
  auto half_of_a = a.view({0}, {2});
  EXPECT_TRUE(throws_with([&] { swap(half_of_a, b); }, "view"));
  EXPECT_EQ(a.read(), (Ints{1, 2, 3, 4}));
}

TEST(Lifetimes, ProgramsAndExpressionsKeepTheirOperands) {
  Array<int> out(device(), 3);
  std::optional<Program> program;
  Expr<int> expression;
  {
    const Array<int> a(device(), Ints{1, 2, 3});
    const Scalar<int> s(device(), 10);
    const Program inner([&] { out += a * s; });
    program.emplace([&] { inner.run(); });
    expression = a * s;
  }
  const Array<int> in_their_place(device(), Ints{9, 9, 9});
  out = expression;
  expression = 0;
  program->run(2);
  program.reset();
  EXPECT_EQ(out.read(), (Ints{30, 60, 90}));
}

}  // namespace
}  // namespace heddle::test
