// What default options guard, and what that leaves as it was.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/failures.hpp"
#include "support/full.hpp"
#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Ints = std::vector<int>;

TEST(Guards, StopStoresBeyondAnArrayAndReadsBeyondARow) {
  Array<int> a(device(), 100), first(device(), 1);
  a.set_name("a");
  const std::string line = next_line();
  for_each(2000, [&](Index i) { a[i] = cast<int>(i); });
  EXPECT_TRUE(wait_throws(device(), "field \"a\" (100) is written out of range", line));
  EXPECT_EQ(a.read(), counting(100));

  Field<int, 2> u(device(), {16, 4});
  u = 7;
  const std::string other_line = next_line();
  for_each(1, [&](Index i) { first[i] = u.at(16, 0) + 1; });
  EXPECT_TRUE(wait_throws(device(), "is read out of range, at index (16, 0)", other_line));
  EXPECT_EQ(first.read(), Ints{1});
}

TEST(Guards, FollowTheCountAndTheNumbersOfAStatementThatRunsAgain) {
  Array<int> a(device(), 10);
  const auto fill = [&](int count) { for_each(count, [&](Index i) { a[i] = count; }); };
  const auto divide = [&](int divisor) { a /= divisor; };
  fill(10);
  fill(4);
  divide(2);
  EXPECT_EQ(a.read(), (Ints{2, 2, 2, 2, 5, 5, 5, 5, 5, 5}));
  fill(11);
  EXPECT_TRUE(wait_throws(device(), "at index (10)"));
  divide(0);
  EXPECT_TRUE(wait_throws(device(), "division by zero"));
}

class Guarded : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(Guarded);

TEST_P(Guarded, AReadThatIsThrownAwayIsNoFailure) {
  constexpr int n = 19;
  Array<int> a(device(), counting(n, 1)), order(device(), counting(n)), out(device(), n);
  Scalar<int> last(device(), n - 1);
  order.set_name("order");
  const Program program(
      [&] {
        for_each(n, [&](Index i) {
          const Expr<int> before = a[i - 1], through = a[order[i + 1]];
          Var<int> total = select(i > 0, before, 0) + select(i >= last, 0, 100 * through);
          if_(i > 1 && a[i - 2] > 0, [&] { total += 10000; });
          if_(a[i + 2] > 0 && i + 2 < n, [&] { total += 20000; });
          if_(i == 0 || a[i - 1] < 0, [&] { total += 40000; });
          if_(i > 0, [&] { total -= before; });
          out[i] = total;
        });
      },
      options());
  program.run();
  EXPECT_EQ(out.read(), tabulate(n, [](int i) {
              return (i + 1 < n ? 100 * (i + 2) : 0) + (i > 1 ? 10000 : 0) +
                     (i + 2 < n ? 20000 : 0) + (i == 0 ? 40000 : 0);
            }));
  last = n;
  program.run();
  EXPECT_TRUE(wait_throws(device(), "\"order\" (19) is read out of range, at index (19)"));
}

TEST(Guards, FindAStrayReadInAnyRoundOfALoop) {
  Field<int, 2> u(device(), {4, 3});
  Array<int> ends(device(), Ints{2, 4}), totals(device(), 2);
  u = 1;
  for (const bool returns : {false, true}) {
    std::string line;
    const Program program([&] {
      for_each(2, [&](Index i) {
        for_(0, 3, [&](Index y) {
          for_(0, ends[i], [&](Index x) {
            line = next_line();
            totals[i] += u.at(select(y == 1, x, 0), y);
          });
          if (returns) if_(y == 1, [&] { return_(); });
        });
      });
    });
    ends.write({2, 4});
    program.run();
    EXPECT_NO_THROW(device().wait());
    ends.write({2, 5});
    totals = 0;
    program.run();
    EXPECT_TRUE(wait_throws(device(), "is read out of range, at index (4, 1)", line));
    EXPECT_EQ(totals.read(), returns ? (Ints{4, 9}) : (Ints{6, 14}));
  }
}

TEST(Guards, EndASearchThatLeavesItsArray) {
  Array<int> keys(device(), Ints{1, 2, 3}), found(device(), 1);
  const auto search = [&](Index i) {
    Var<int> j = 0;
    while_([&] { return keys[j] < 5; }, [&] { j += 1; });
    found[i] = j;
  };
  for (const int width : {1, 4}) {
    Program([&] { for_each(1, search); }, {.vector_width = width}).run();
    EXPECT_TRUE(wait_throws(device(), "is read out of range, at index (3)"));
  }
}

TEST(Guards, AreLeftOutWhereRangesProveThemOrOnRequest) {
  const Device offline = Device::offline();
  Array<int> a(offline, 100), b(offline, 100);
  const auto text = [&](const std::function<void(Index)>& body, const Options& options = {}) {
    return Program([&] { for_each(100, body); }, options).source();
  };
  const auto proven = [&](Index i) {
    if_(i + 1 < 100 && i > 0, [&] { b[i] = a[i + 1] + a[i - 1]; });
    for_(0, 100, 4, [&](Index j) { b[i] += a[j + 3] / ((a[i] & 7) | 1); });
    b[i] += a[(i + 7) % 100] + a[clamp(a[i], 0, 99)];
    if_(i >= 50, [&] { return_(); });
    b[i] += a[i + 50];
  };
  EXPECT_EQ(text(proven), text(proven, {.unchecked = true}));
  const auto gather = [&](Index i) { b[i] = a[a[i]] / a[i]; };
  EXPECT_THAT(text(gather), HasSubstr("heddle_fail("));
  EXPECT_THAT(text(gather, {.unchecked = true}), Not(HasSubstr("fail")));
  EXPECT_THAT(text(gather, {.checked = true, .unchecked = true}), HasSubstr("heddle_fail("));
  EXPECT_THAT(Program([&] { for_each(100, gather); }).source(Dialect::cuda),
              Not(HasSubstr("step_index")));
}

/// Each cell counts down by one a step, and two statements divide by the counts.
void check_tiles(const Device& on, const Boundary& rule, bool names_step) {
  constexpr int nx = 37, ny = 23;
  Field<int, 2> left(on, {nx, ny}, rule), total(on, {nx, ny});
  Scalar<int> fuel(on, 100), share(on, 0);
  total.set_name("total");
  std::string line, scalar_line;
  const Program step(
      [&] {
        left = max(left(1, 0), left(0, -1)) - 1;
        line = next_line();
        total.interior() += 60 / left.interior();
        fuel -= 1;
        scalar_line = next_line();
        share = 60 / fuel;
      },
      {.tile_depth = 3, .group = {8, 0}, .march = 7});
  EXPECT_THAT(step.source(3), HasSubstr("3 steps a pass"));
  EXPECT_THAT(step.source(), Not(HasSubstr("program_3")));  // one kernel for each shape
  left = 7;
  step.run(6);
  EXPECT_EQ(total.read()[nx + 1], 10 + 12 + 15 + 20 + 30 + 60);

  // These three cells make one that reaches 0 in the second step, at (20, 10), and nowhere else.
  left = 9;
  left.view({20, 8}, {21, 9}) = 2;
  left.view({21, 9}, {22, 10}) = 2;
  left.view({22, 10}, {23, 11}) = 2;
  step.run(3);
  EXPECT_TRUE(wait_throws(on, "division by zero", "total", "at (19, 9)", line));
  if (names_step) {
    left = 2;
    step.run(3);
    EXPECT_TRUE(wait_throws(on, "in step 10 "));
  }
  left = 9;
  fuel = 2;
  step.run(3);
  EXPECT_TRUE(wait_throws(on, "division by zero", scalar_line));
}

TEST(Guards, KeepFusionAndTimeTiles) {
  SKIP_IF_LOOPS_ARE_CUT();
  for (const auto architecture : {detail::Architecture::cpu, detail::Architecture::gpu}) {
    const Device on = detail::reopen(device(), [&](auto& to) { to.architecture = architecture; });
    const bool is_cpu = architecture == detail::Architecture::cpu;
    if (is_cpu || is_full_run()) check_tiles(on, Boundary::periodic(), is_cpu);
    if (!is_cpu || is_full_run()) check_tiles(on, Boundary::nearest(), is_cpu);
  }
}

TEST(Guards, AGroupCopiesFromOneCorner) {
  Array<int> a(device(), counting(16)), b(device(), 8);
  const auto copy = [&](int items_to_a_corner) {
    for_each_group(1, 8, [&](Index, Index item) {
      LocalArray<int> tile(8);
      group_load(tile, a, 3 + item / items_to_a_corner);
      b[item] = tile[item];
    });
  };
  copy(8);
  EXPECT_EQ(b.read(), counting(8, 3));
  copy(4);
  EXPECT_TRUE(wait_throws(device(), "different corners"));
}

TEST(SignedTotals, AreRightOrThrow) {
  SKIP_ON_OCLGRIND();
  Array<int> a(device(), 1 << 22);
  a = 1000;
  const std::string line = next_line();
  EXPECT_TRUE(throws_with([&] { sum(a).get(); }, "overflows int", line));
  EXPECT_EQ(sum(cast<std::int64_t>(a)).get(), std::int64_t{1000} << 22);
  a.view(1 << 21, (1 << 22) - 1) = -1000;  // partial sums overflow, and the whole does not
  EXPECT_EQ(sum(a * 1000).get(), 2'000'000);
  EXPECT_TRUE(
      throws_with([&] { std::get<1>(reduce(max_of(a), sum_of(a * a))).get(); }, "overflow"));
}

TEST(SignedTotals, HaveTheWholeRangeOfTheirType) {
  constexpr std::int64_t most = INT64_MAX, half = std::int64_t{1} << 62;
  Array<std::int64_t> wide(device(), 4);
  const auto sum_of = [&](const std::vector<std::int64_t>& terms) {
    wide.write(terms);
    return sum(wide).get();
  };
  EXPECT_EQ(sum_of({most, most, -most, 0}), most);
  EXPECT_EQ(sum_of({-half, -half, -1, 1}), INT64_MIN);
  EXPECT_EQ(sum_of({-1, -1, -1, -1}), -4);
  EXPECT_TRUE(throws_with([&] { sum_of({most, 1, 0, 0}); }, "overflows"));
  EXPECT_TRUE(throws_with([&] { sum_of({half, half, half, half}); }, "overflows"));

  Array<int> factors(device(), 3);
  const auto product_of = [&](const Ints& terms) {
    factors.write(terms);
    return product(factors).get();
  };
  EXPECT_EQ(product_of({-65536, 32768, 1}), INT32_MIN);
  EXPECT_EQ(product_of({INT32_MAX, INT32_MAX, 0}), 0);
  EXPECT_TRUE(throws_with([&] { product_of({65536, 32768, 1}); }, "overflows"));
  EXPECT_TRUE(throws_with([&] { product_of({65536, 65536, 3}); }, "overflows"));
}

TEST(SignedTotals, AlongAnAxisInPrefixesAndInGroups) {
  constexpr int big = 1 << 30;
  Field<int, 2> u(device(), {2, 3});
  Array<int> columns(device(), 2), terms(device(), Ints{big, big - 1, 1}), sums(device(), 3);
  u.write({big, 1, big, 2, -big, 3});
  sum_along(columns, u, 1);
  EXPECT_EQ(columns.read(), (Ints{big, 6}));
  sum_along(columns, abs(u), 1);
  EXPECT_TRUE(wait_throws(device(), "overflows int", "at (0)"));

  exclusive_sum(sums, terms);
  EXPECT_EQ(sums.read(), (Ints{0, big, INT32_MAX}));
  const std::string line = next_line();
  inclusive_sum(sums, terms);
  EXPECT_TRUE(wait_throws(device(), "overflows int", line));

  const auto in_group = [&](const auto& total) {
    for_each_group(1, 3, [&](Index, Index item) { sums[item] = total(Expr<int>(terms[item])); });
  };
  in_group([](const auto& term) { return group_exclusive_sum(term); });
  EXPECT_EQ(sums.read(), (Ints{0, big, INT32_MAX}));
  in_group([](const auto& term) { return group_inclusive_sum(term); });
  EXPECT_TRUE(wait_throws(device(), "overflows int"));
  in_group([](const auto& term) { return group_sum(term); });
  EXPECT_TRUE(wait_throws(device(), "overflows int"));
}

}  // namespace
}  // namespace heddle::test
