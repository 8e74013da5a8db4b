// Branches and loops that differ from one work-item to the next.
#include <heddle/heddle.hpp>

#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

constexpr int n = 37;

class Control : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(Control);

TEST_P(Control, BranchesStoreOnlyForTheItemsThatTakeThem) {
  const Array<int> a(device(), counting(n));
  const Scalar<int> mode(device(), 2);
  run([&](Checks& check) {
    auto& nested = check.output(tabulate(n, [](int i) {
      if (i % 2 == 0) return i % 3 == 0 ? 6 : 2;
      return i > 20 ? -i : 0;
    }));
    auto& guarded = check.output(tabulate(n, [](int i) { return i < 5 ? i + n - 5 : 0; }));
    auto& merged = check.output(tabulate<float>(n, [](int i) { return i < 9 ? 2.5 : 2; }));
    auto& early = check.output(tabulate(n, [](int i) { return i % 5 == 0 ? 1 : 2; }));
    for_each(n, [&](Index i) {
      if_(a[i] % 2 == 0, [&] {
        nested[i] = 2;
        if_(i % 3 == 0, [&] { nested[i] *= 3; });
      }).else_([&] { if_(i > 20, [&] { nested[i] = -a[i]; }); });

      if_(i < 5, [&] { guarded[i] = a[i + n - 5]; });
      if_(a[i] < 0, [&] { guarded[0] = a[i + 100'000'000]; });

      Var<float> x = 1;
      Var<bool> small = false;
      if_(mode == 2, [&] { x = 2; }).else_([&] { x = 3; });
      if_(i < 9, [&] { small = true; });
      if_(small, [&] { x += 0.5; });
      merged[i] = x;

      early[i] = 1;
      if_(i % 5 == 0, [] { return_(); });
      early[i] = 2;
    });
  });
}

int collatz_steps(int value) {
  int steps = 0;
  for (; value != 1; ++steps) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
  return steps;
}

int with_jumps(int i) {
  int total = 0;
  for (int j = 0; j < 6; ++j) {
    if ((i + j) % 3 == 0) continue;
    for (int k = j; k < 100; ++k) {
      if (k > i % 7) break;
      total += k + 1;
    }
    if (total > 40) return -j;
  }
  return total;
}

TEST_P(Control, ALoopThatCountsDownToAComputedEndHasAllItsRounds) {
  const Scalar<int> seed(device(), 7);
  run([&](Checks& check) {
    auto& last = check.output(std::vector<std::uint8_t>(n, 54));  // -2 * 101, modulo 256
    for_each(n, [&](Index i) {
      for_(0, (seed % 5 + 5) % 5 * -2, -2, [&](Index j) { last[i] = cast<std::uint8_t>(j * 101); });
    });
  });
}

TEST_P(Control, LoopsRunAsOftenAsEachItemNeeds) {
  const Array<int> start(device(), counting(n, 1));
  run([&](Checks& check) {
    auto& collatz = check.output(tabulate(n, [](int i) { return collatz_steps(i + 1); }));
    auto& down = check.output(tabulate(n, [](int i) { return (i + 2) / 3; }));
    auto& rotated = check.output(tabulate(n, [](int i) { return i % 2 == 0 ? 12 : 21; }));
    auto& jumps = check.output(tabulate(n, with_jumps));
    for_each(n, [&](Index i) {
      Var<int> value = start[i];
      while_([&] { return value != 1; },
             [&] {
               value = select(value % 2 == 0, value / 2, 3 * value + 1);
               ++collatz[i];
             });

      for_(i, 0, -3, [&](Index) { down[i] += 1; });
      for_(0, 5, 0, [&](Index) { down[i] = -1; });

      Var<int> p = 1, q = 2;
      Var end = i;
      for_(0, end, [&](Index) {
        std::swap(p, q);
        end = 0;  // the bounds were evaluated once
      });
      rotated[i] = 10 * p + q;

      Var<int> total;
      for_(0, 6, [&](Index j) {
        if_((i + j) % 3 == 0, [] { continue_(); });
        for_(j, 100, [&](Index k) {
          if_(k > i % 7, [] { break_(); });
          total += cast<int>(k) + 1;
        });
        if_(total > 40, [&] {
          jumps[i] = -cast<int>(j);
          return_();
        });
      });
      jumps[i] = total;
    });
  });
}

TEST_P(Control, ReachesEachIndexOfThreeAxesOnce) {
  Field<std::int64_t, 3> u(device(), {19, 3, 4});
  const auto body = [&] {
    for_each({18, 3, 2}, [&](Index x, Index y, Index z) { u.at(x, y, z) += x + 19 * (y + 3 * z); });
  };
  Program(body, options()).run();
  EXPECT_EQ(u.read(), tabulate<std::int64_t>(
                          u.size(), [](int i) { return i % 19 < 18 && i < 19 * 6 ? i : 0; }));
}

TEST_P(Control, ItemsMayJumpAfterTheLastBarrierOfALoopOrBranch) {
  const Array<int> a(device(), std::vector{1, 8, 2, 16, 1, 4, 32, 3});
  run([&](Checks& check) {
    auto& after_three = check.output(std::vector{1, 1, 1, 2, 1, 1, 4, 16});
    auto& rounds = check.output(std::vector{0, 3, 1, 4, 0, 2, 5, 7});
    auto& sums = check.output(std::vector{27, 27, 0, 0, 1, 4, 32, 3});
    const auto collatz = [](Var<int>& x) {
      if_(x <= 1, [] { continue_(); });
      x = select(x % 2 == 0, x / 2, 3 * x + 1);
    };
    for_each_group(1, 8, [&](Index, Index item) {
      Var<int> x = a[item], done = 0;
      while_([&] { return done < 3; },
             [&] {
               barrier();
               ++done;
               collatz(x);
             });
      after_three[item] = x;
    });
    for_each_group(1, 8, [&](Index, Index item) {
      Var<int> x = a[item];
      while_([&] { return group_max(x) > 1; },
             [&] {
               collatz(x);
               rounds[item] += 1;
             });
    });
    for_each_group(2, 4, [&](Index group, Index item) {
      Var<int> x = a[4 * group + item];
      if_(group == 0, [&] {
        const auto total = group_sum(x);
        if_(item > 1, [] { return_(); });
        x = total;
      });
      sums[4 * group + item] = x;
    });
  });
}

TEST_P(Control, ABarrierMayDependOnAVarWhileTheGroupSharesItsValue) {
  run([&](Checks& check) {
    auto& last = check.output(std::vector{8, 9, 10, 11});
    for_each_group(1, 4, [&](Index, Index item) {
      Var<int> error = 100;
      while_([&] { return error > 10; },
             [&] {
               error = error / 2 + cast<int>(item);
               error = group_max(error);
             });
      error += cast<int>(item);
      last[item] = error;
    });
  });
}

}  // namespace
}  // namespace heddle::test
