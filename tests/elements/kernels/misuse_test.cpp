// Mistakes in a kernel written for one work-item are found while it is recorded.
#include <gtest/gtest.h>

#include <functional>
#include <heddle/heddle.hpp>
#include <optional>

#include "support/errors.hpp"

namespace heddle::test {
namespace {

class Misuse : public ::testing::Test {
 protected:
  using Action = std::function<void()>;

  static Action items(const std::function<void(Index)>& body) {
    return [body] { Program([&] { for_each(8, body); }); };
  }
  static Action groups(const std::function<void(Index, Index)>& body) {
    return [body] { Program([&] { for_each_group(2, 4, body); }); };
  }
  static void barrier_if(const Expr<bool>& condition) {
    if_(condition, [] { barrier(); });
  }

  Array<int> a{Device::offline(), 8};
};

TEST_F(Misuse, RebindingAnExprInABranchOrLoopNamesVar) {
  const auto in_branch = [&](Index i) {
    Expr<int> x = 0;
    if_(i > 2, [&] { x = 1; });
  };
  const auto in_loop = [&](Index i) {
    auto x = a[i];
    for_(0, 3, [&](Index j) { x += a[j]; });
  };
  EXPECT_TRUE(throws_with(items(in_branch), "Var"));
  EXPECT_TRUE(throws_with(items(in_loop), "Var"));
}

TEST_F(Misuse, AnExprMayBeReboundInTheBranchThatDeclaredIt) {
  EXPECT_NO_THROW(items([&](Index i) {
    if_(i > 2, [&] {
      Expr<int> total = 0;
      for (int j = 0; j < 3; ++j) total += a[i] * j;
      a[i] = total;
    });
  })());
}

TEST_F(Misuse, AValueStaysInTheBranchOrKernelThatMadeIt) {
  std::optional<Expr<int>> value;
  const auto after_branch = [&](Index i) {
    if_(i > 2, [&] { value.emplace(a[i - 3]); });
    a[i] = *value;
  };
  EXPECT_TRUE(throws_with(items(after_branch), "outside", "Var"));
  items([&](Index i) { value.emplace(a[i]); })();
  EXPECT_TRUE(throws_with(items([&](Index i) { a[i] = *value; }), "outside"));
  EXPECT_TRUE(throws_with([&] { a = *value; }, "outside"));
}

TEST_F(Misuse, WholeFieldsStayOutOfAnItemKernel) {
  Array<int> other(a.device(), 8);
  const Program program([&] { a = 1; });
  EXPECT_TRUE(throws_with(items([&](Index i) { a[i] = a + 1; }), "subscript"));
  EXPECT_TRUE(throws_with(items([&](Index) { a = 1; }), "element"));
  EXPECT_TRUE(throws_with(items([&](Index i) { a[i] = sum(a); }), "reduction"));
  EXPECT_TRUE(throws_with(items([&](Index i) { a[i] = a[i](1); }), "a[i + 1]"));
  EXPECT_TRUE(throws_with(items([&](Index) { for_each(2, [](Index) {}); }), "for_"));
  EXPECT_TRUE(throws_with(items([&](Index) { swap(a, other); }), "for_each"));
  EXPECT_TRUE(throws_with(items([&](Index) { program.run(); }), "for_each"));
}

TEST_F(Misuse, ItemConstructsStayInTheirKindOfKernel) {
  EXPECT_TRUE(throws_with([&] { a[0] = 1; }, "for_each"));
  EXPECT_TRUE(throws_with([] { Var<int>{0}; }, "for_each"));
  EXPECT_TRUE(throws_with([&] { if_(a > 0, [] {}); }, "select"));
  EXPECT_TRUE(throws_with(items([](Index) { barrier(); }), "for_each_group"));
  EXPECT_TRUE(throws_with(items([](Index) { LocalArray<int>{4}; }), "for_each_group"));
  EXPECT_TRUE(throws_with(items([](Index) { break_(); }), "return_"));
  EXPECT_TRUE(
      throws_with(items([](Index i) { atomic_add(PrivateArray<int>(2)[i], 1); }), "atomic"));
}

TEST_F(Misuse, CountsMustBePossible) {
  const auto in_program = [](const Action& body) { return [body] { Program(body).source(); }; };
  const auto store = [&](Index, Index item) { a[item] = 1; };
  EXPECT_TRUE(throws_with(in_program([&] { for_each(-2, [&](Index i) { a[i] = 1; }); }), "-2"));
  EXPECT_TRUE(throws_with(in_program([&] { for_each_group(2, 0, store); }), "0"));
  EXPECT_TRUE(throws_with(in_program([&] { for_each_group({2, 2}, 4, store); }), "axes"));
  EXPECT_TRUE(throws_with(in_program([&] { for_each(4, store); }), "Index"));
  EXPECT_TRUE(throws_with(groups([](Index, Index) { LocalArray<int>{0}; }), "not 0"));
}

TEST_F(Misuse, ABarrierMustNotDependOnTheItem) {
  const auto diverges = [](const std::function<void(Index)>& body) {
    return throws_with(groups([&](Index, Index item) { body(item); }), "barrier",
                       "misuse_test.cpp");
  };
  EXPECT_TRUE(diverges([](Index item) { barrier_if(item < 2); }));
  EXPECT_TRUE(diverges([&](Index item) { barrier_if(a[item] > 0); }));
  EXPECT_TRUE(diverges([&](Index) { barrier_if(atomic_add(a[0], 1) > 0); }));
  EXPECT_TRUE(diverges([](Index item) { for_(0, item, [](Index) { barrier(); }); }));
  EXPECT_TRUE(diverges([](Index item) {
    if_(item == 0, [] { return_(); });
    barrier();
  }));
  EXPECT_TRUE(diverges([](Index item) {
    for_(0, 4, [&](Index j) {
      barrier();
      if_(item == j, [] { break_(); });
    });
  }));
  EXPECT_TRUE(diverges([](Index item) {
    Var<bool> late = false;
    for_(0, 4, [&](Index) {
      barrier_if(late);
      if_(item == 0, [&] { late = true; });
    });
  }));
  // Some way to the barrier passes by the store that all items share.
  for (const auto leave : {+[] { break_(); }, +[] { continue_(); }}) {
    EXPECT_TRUE(diverges([&](Index item) {
      Var<bool> own = false;
      for_(0, 4, [&](Index j) {
        own = item == 0;
        if_(j == 3, leave);
        own = false;
      });
      barrier_if(own);
    }));
  }
  EXPECT_TRUE(diverges([&](Index item) {
    Var<bool> own = item == 0;
    if_(a[0] > 0, [&] { own = false; });
    for_(0, a[0], [&](Index) { own = false; });
    barrier_if(own);
  }));
  EXPECT_TRUE(diverges([](Index item) {
    PrivateArray<int> own(2);
    own[0] = cast<int>(item);
    own[1] = 0;
    barrier_if(own[0] > 0);
  }));
}

TEST_F(Misuse, ABarrierMayDependOnWhatTheGroupShares) {
  const Scalar<int> s(a.device(), 1);
  EXPECT_NO_THROW(groups([&](Index group, Index item) {
    LocalArray<int> flags(4);
    flags[item] = a[item];
    for_(0, item, [](Index j) { if_(j == 2, [] { break_(); }); });
    barrier_if(group == 0 && s > step_index());
    barrier_if(a[group] > 0 || flags[0] > 0);
    if_(group == 1, [] { return_(); });
    Var<int> stride = 2;
    while_([&] { return stride > 0; },
           [&] {
             barrier();
             stride /= 2;
           });
  })());
}

}  // namespace
}  // namespace heddle::test
