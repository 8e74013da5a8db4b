#include <cmath>
#include <heddle/heddle.hpp>
#include <limits>

#include "support/errors.hpp"
#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

TEST(Reductions, OfOneCellGiveThatCell) {
  const Array<int> five(device(), std::vector{5});
  EXPECT_EQ(min(five).get(), 5);
  EXPECT_EQ(max(-five).get(), -5);
}

TEST(Reductions, OfNothingGiveTheIdentity) {
  const Array<float> floats(device(), 0);
  const Field<int, 2> ints(device(), {3, 0});
  EXPECT_EQ(sum(floats).get(), 0);
  Checks::run([&](Checks& check) {
    check(min(floats), {infinity});
    check(max(floats), {-infinity});
    check(product(floats), {1});
    check(min(ints), {std::numeric_limits<int>::max()});
    check(all(ints > 0), {true});
    check(any(ints == 0), {false});
  });
}

TEST(Reductions, PassNaNOnWhereverItStands) {
  constexpr int n = 1031;
  Array<float> a(device(), n);
  Scalar<float> total(device()), least(device()), most(device());
  const Program reduce([&] {
    total = sum(a);
    least = min(a);
    most = max(a);
  });
  for (const int place : {0, 1, 15, 16, 255, 256, 700, n - 2, n - 1}) {
    a.write(tabulate<float>(n, [&](int i) { return i == place ? std::nan("") : i; }));
    reduce.run();
    for (const auto* result : {&total, &least, &most}) {
      EXPECT_TRUE(std::isnan(result->get())) << "NaN at " << place;
    }
  }
}

TEST(Reductions, KeepAnInfiniteSumInfinite) {
  Array<float> a(device(), tabulate<float>(1031, [](int i) { return i == 3 ? infinity : 1; }));
  EXPECT_EQ(sum(a).get(), infinity);
}

TEST(Reductions, SumAHundredMillionFloatsAccurately) {
  SKIP_ON_OCLGRIND();
  Array<float> a(device(), 100'000'000);
  a = 0.1F;
  EXPECT_NEAR(sum(a).get(), 1e7, 10);
}

TEST(Reductions, NeedAField) {
  const Scalar<int> s(device(), 1);
  EXPECT_TRUE(throws_with([&] { sum(s + 1); }, "field"));
}

class ScheduledReductions : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(ScheduledReductions);

TEST_P(ScheduledReductions, CountEachCellOnceAndNoPadding) {
  constexpr int nx = 61, ny = 7, cells = nx * ny;
  Field<std::uint8_t, 2> bytes(device(), {nx, ny}, Boundary::fixed(0));
  bytes.write(std::vector<std::uint8_t>(cells, 200));
  run([&](Checks& check) {
    check(sum(bytes + 1), {201 * cells});
    check(sum(bytes(1, 0) == 0), {ny});
    check(min(bytes), {200});
    check(max(-1 - cast<float>(bytes.index(0))), {-1});
  });
}

}  // namespace
}  // namespace heddle::test
