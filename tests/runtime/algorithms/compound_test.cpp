// Sums, atomic sums and sorts of vectors and structs.
#include <algorithm>

#include "runtime/algorithms/architectures.hpp"

namespace heddle::test {
namespace {

using Pair = Vec<float, 2>;

struct Grain {
  Pair momentum;
  int cell;
  float mass;

  bool operator==(const Grain&) const = default;
};
HEDDLE_STRUCT(Grain, mass, momentum, cell);

struct Tagged {
  std::uint8_t kind;
  half charge;
  float numbers[17];
};
HEDDLE_STRUCT(Tagged, kind, charge, numbers);

/// Small integers, whose floating sums are exact in any order.
std::vector<Grain> grains(int count) {
  const std::vector<int> cells = scattered(count, 0, 6);
  return tabulate<Grain>(count, [&](int i) {
    return Grain{{static_cast<float>(i), static_cast<float>(-i % 5)}, cells[i], 2};
  });
}

Grain total_of(const std::vector<Grain>& all) {
  Grain total{};
  for (const Grain& each : all) {
    for (const int k : {0, 1}) total.momentum[k] += each.momentum[k];
    total.cell += each.cell;
    total.mass += each.mass;
  }
  return total;
}

TEST(CompoundSum, GoesMemberByMemberInEitherStorage) {
  for (const Storage storage : {Storage::interleaved, Storage::by_component}) {
    const Array<Grain> all(device(), grains(301), {}, storage);
    EXPECT_EQ(sum(all).get(), total_of(grains(301)));
  }
}

TEST(CompoundSum, CountsAConstantPartInEveryCellAndWidensNarrowOnes) {
  Field<std::uint8_t, 2> level(device(), {30, 10});
  level = 200;
  const Expr<Vec<std::uint8_t, 2>> with_count{1, level};
  EXPECT_EQ(sum(with_count).get(), (Vec<std::uint64_t, 2>{300, 60'000}));
}

TEST(CompoundSum, RefusesAStructThatCannotHoldIt) {
  const Array<Tagged> all(device(), 4);
  EXPECT_TRUE(throws_with([&] { sum(all); }, "byte 0", "32 or 64", "compound_test.cpp"));
}

TEST(CompoundScalar, StaysOnTheDeviceInAProgram) {
  Array<Pair> velocity(device(), std::vector<Pair>{{1, 2}, {3, 6}});
  Scalar<Pair> drift(device(), {10, 20}), last(device());
  Program step([&] {
    last = sum(velocity) / 2;
    velocity -= last;
    drift += last;
  });
  step.run(2);
  EXPECT_EQ(velocity.read(), (std::vector<Pair>{{-1, -2}, {1, 2}}));
  const Scalar<Pair> copy = drift;
  swap(drift, last);
  EXPECT_EQ(copy.get(), (Pair{12, 24}));
  EXPECT_EQ(last.get(), (Pair{12, 24}));
  EXPECT_EQ(drift.get(), (Pair{0, 0}));
  EXPECT_EQ(Scalar<float>(Expr(copy)[1]).get(), 24);
}

TEST(CompoundScalar, HasADerivative) {
  Array<Pair> velocity(device(), 5);
  Scalar<Pair> push(device(), {1, 2}), d_push(device());
  const Program step([&] { velocity += push; });
  const auto loss = [&] { return dot(sum(velocity), Pair{1, 10}); };
  EXPECT_EQ(Adjoint(step, loss, {{push, d_push}}).run(3).get(), 15 * 21);
  EXPECT_EQ(d_push.get(), (Pair{15, 150}));
}

TEST(CompoundAtomics, AddToEachNumberOfACell) {
  const Array<Grain> all(device(), grains(301));
  for (const Storage storage : {Storage::interleaved, Storage::by_component}) {
    Array<Grain> totals(device(), 8, {}, storage);
    Array<Pair> tickets(device(), 301);
    for_each(301, [&](Index i) {
      atomic_add(totals[all[i].cell], all[i]);
      tickets[i] = atomic_add(totals[7].momentum, {1, 1});
    });
    const std::vector<Grain> found = totals.read();
    for (int cell = 0; cell < 7; ++cell) {
      std::vector<Grain> own = grains(301);
      std::erase_if(own, [&](const Grain& each) { return each.cell != cell; });
      EXPECT_EQ(found[cell], total_of(own));
    }
    std::vector<float> taken = tickets.component(1).read();
    std::ranges::sort(taken);
    EXPECT_EQ(taken, counting<float>(301));
  }
}

TEST(CompoundSort, TakesItsKeysFromTheValuesInEitherStorage) {
  std::vector<Grain> expected = grains(1009);
  std::ranges::stable_sort(expected.begin() + 2, expected.end(), {}, &Grain::cell);
  for (const Storage storage : {Storage::interleaved, Storage::by_component}) {
    Array<Grain> all(device(), grains(1009), {}, storage);
    sort_by_key(all.member(&Grain::cell).view(2, 1009), all.view(2, 1009));
    EXPECT_EQ(all.read(), expected);
  }
}

TEST(CompoundSort, MovesEveryBitOfAWideStructInAProgram) {
  constexpr int count = 100;
  const auto signalling = [](int i) { return static_cast<std::uint16_t>(0x7c01 + i); };
  Array<Tagged> all(device(), tabulate<Tagged>(count, [&](int i) {
                      Tagged each{static_cast<std::uint8_t>(i), half::from_bits(signalling(i)), {}};
                      each.numbers[16] = static_cast<float>(i);
                      return each;
                    }));
  Array<std::int8_t> keys(device(), count);
  Program([&] {
    keys = cast<std::int8_t>(-keys.index(0));
    sort_by_key(keys, all);
  }).run(3);
  int from = count;
  for (const Tagged& each : all.read()) {
    EXPECT_EQ(each.kind, --from);
    EXPECT_EQ(each.charge.bits(), signalling(from));
    EXPECT_EQ(each.numbers[16], from);
  }
}

TEST(CompoundSort, HasNoDerivative) {
  Array<int> keys(device(), 9);
  Array<Pair> values(device(), 9), d_values(device(), 9);
  const Program step([&] { sort_by_key(keys, values); });
  const auto loss = [&] { return sum(values.component(0)); };
  EXPECT_TRUE(throws_with([&] { Adjoint(step, loss, {{values, d_values}}); }, "derivative"));
}

}  // namespace
}  // namespace heddle::test
