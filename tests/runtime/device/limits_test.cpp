// Programs of great size, and the mistakes that only a run can show.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"
#include "support/warnings.hpp"

namespace heddle::test {
namespace {

using ::testing::AllOf, ::testing::ElementsAre, ::testing::HasSubstr;

TEST(Size, OfMoreThanFourMillionOperationsIsRefused) {
  Array<int> a(Device::offline(), 4);
  Expr<int> chain = a;
  for (int i = 0; i < 4'000'000; ++i) chain = ~chain;
  EXPECT_TRUE(throws_with([&] { a = chain; }, "4000000", "for_"));
}

TEST(Size, ThatShiftsMultiplyIsRefused) {
  Array<int> a(Device::offline(), std::int64_t{1} << 40, Boundary::periodic());
  Expr<int> window = a;
  for (int level = 0; level < 39; ++level) window = window + window(std::int64_t{1} << level);
  EXPECT_TRUE(throws_with([&] { a = window; }, "65536", "Field"));
}

TEST(Size, OfAChainBeyondADriversBracketsBuilds) {
  Array<int> a(device(), counting(3));
  Expr<int> chain = a;
  for (int link = 0; link < 300; ++link) chain = a - (chain ^ link);
  a = chain;
  EXPECT_EQ(a.read(), tabulate(3, [](int i) {
              int value = i;
              for (int link = 0; link < 300; ++link) value = i - (value ^ link);
              return value;
            }));
}

TEST(Size, OfProgramsInsideEachOtherIsLimited) {
  Array<int> a(device(), 1);
  Program program([&] { a += 1; });
  for (int depth = 0; depth < 64; ++depth) program = Program([&] { program.run(); });
  program.run();
  EXPECT_EQ(a.read()[0], 1);
  EXPECT_TRUE(throws_with([&] { Program([&] { program.run(); }); }, "64 deep"));
}

void nest(int levels, const Index& i, const std::function<void()>& innermost) {
  if (levels == 0) return innermost();
  if_(i > levels, [&] { nest(levels - 1, i, innermost); });
}

TEST(Size, OfNestedBranchesAndLoopsIsLimitedTo64) {
  Array<int> a(device(), 70);
  const auto nested = [&](int branches) {
    for_each(70, [&](Index i) {
      nest(branches, i, [&] {
        Var<int> rounds;
        // Both of these open a block of their own, which does not count.
        while_([&] { return rounds < 2; },
               [&] {
                 PrivateArray<int> own(2);
                 a[i] += own[i & 1] + 1;
                 ++rounds;
               });
      });
    });
  };
  for (const int width : {1, 4}) Program([&] { nested(63); }, {.vector_width = width}).run();
  EXPECT_EQ(a.read(), tabulate(70, [](int i) { return i > 63 ? 4 : 0; }));
  EXPECT_TRUE(throws_with([&] { nested(64); }, "more than 64 deep", "limits_test.cpp"));
}

Program many_jumps(Array<int>& passed, int jumps) {
  const auto body = [&](Index i) {
    Var<int> count;
    for_(0, 2, [&](Index) {
      for (int k = 0; k < jumps; ++k) {
        if_(i == k, [&] { k % 3 == 0 ? break_() : k % 3 == 1 ? continue_() : return_(); });
        ++count;
      }
    });
    passed[i] = count;
  };
  return Program([&] { for_each(passed.size(), body); }, {.vector_width = 4});
}

TEST(Size, OfManyJumpsInARowNestsNoDeeper) {
  constexpr int jumps = 24;
  Array<int> passed(device(), jumps + 1);
  many_jumps(passed, jumps).run();
  EXPECT_EQ(passed.read(), tabulate(jumps + 1, [](int i) {
              return i == jumps || i % 3 == 1 ? 2 * i : i % 3 == 0 ? i : 0;
            }));
  int depth = 0, deepest = 0;
  for (const char c : many_jumps(passed, 1000).source()) {
    depth += c == '{' ? 1 : c == '}' ? -1 : 0;
    deepest = std::max(deepest, depth);
  }
  EXPECT_LT(deepest, 32);
}

TEST(Rebuilding, InALoopGetsOneWarning) {
  // This device builds without a compiler.
  const TemporaryFolder folder;
  const ScopedVariable exports("HEDDLE_EXPORT", folder.path());
  Array<float> a(Device::offline(), 100);
  const Warnings warnings;
  for (int round = 0; round < 70; ++round) {
    a += round;
    Program([&] { a += 1; }).run();
  }
  Expr<float> longer = a;
  for (int form = 0; form < 40; ++form) sum(longer = sin(longer));
  EXPECT_THAT(warnings.all, ::testing::IsEmpty());
  for (int round = 0; round < 70; ++round) Program([&] { a += round; }).run();
  EXPECT_THAT(warnings.all, ElementsAre(AllOf(HasSubstr("Scalar"), HasSubstr("limits_test.cpp"))));
  for (int round = 0; round < 70; ++round) a.view({round}, {round + 1}) = 1;
  EXPECT_EQ(warnings.all.size(), 2U);
}

TEST(Mistakes, AreToldWhatToChange) {
  Array<float> a(device(), 10), b(device(), 20);
  EXPECT_TRUE(throws_with([&] { a = a(1); }, "give the field a Boundary"));
  EXPECT_TRUE(throws_with([&] { a + b; }, "(10)", "(20)", "take views of one shape"));
  EXPECT_TRUE(throws_with([&] { a = b; }, "(10)", "(20)", "take views of one shape"));
  EXPECT_TRUE(throws_with([&] { Program([&] { sum(a).get(); }); }, "call it outside the body"));
  const Expr<float> outside = 2 * a;
  EXPECT_TRUE(throws_with([&] { Program([&] { a = outside; }); }, "write it inside"));
  a.write(std::vector<float>(10));
  EXPECT_TRUE(throws_with([&] { a = outside; }, "write it again"));
  const auto accumulate = [&](Index) {
    Expr<float> total = 0;
    for_(0, 10, [&](Index j) { total += a[j]; });
  };
  EXPECT_TRUE(throws_with([&] { for_each(1, accumulate); }, "declare it as a heddle::Var"));
  EXPECT_TRUE(throws_with([&] { a[3] = 1; }, "the host uses read() and write()"));
}

}  // namespace
}  // namespace heddle::test
