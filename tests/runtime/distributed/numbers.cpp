// Ranks that pass different numbers throw before any of them can read the patchwork.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "job.hpp"
#include "support/errors.hpp"

namespace heddle {
namespace {

struct Gapped {
  std::int8_t flag;
  std::int32_t count;
};
HEDDLE_STRUCT(Gapped, flag, count);

class Numbers : public testing::Test {
 protected:
  void SetUp() override { SKIP_ON_FEWER_RANKS_THAN(2); }

  /// The device is as good as new.
  void TearDown() override {
    u.set_boundary(0, Side::low, Boundary::nearest());
    u.write(test::pattern(40));
    u = u(-1);
    std::vector<int> expected = test::pattern(40);
    std::shift_right(expected.begin(), expected.end(), 1);
    expected[0] = expected[1];
    EXPECT_EQ(u.read(), expected);
  }

  /// The error must name the line on which this is called.
  testing::AssertionResult differ(const char* things, const std::function<void()>& work,
                                  std::source_location where = std::source_location::current()) {
    const auto work_and_read = [&] {
      work();
      u.read();
    };
    return test::throws_with(work_and_read, fmt::format("ranks 0 and 1 have different {}", things),
                             fmt::format("numbers.cpp:{})", where.line()));
  }

  const int own = test::rank() == 1 ? 2 : 1;
  Device device = test::distributed();
  Array<int> u{device, 40, Boundary::nearest()};
};

TEST_F(Numbers, InAScalarAreComparedWheneverItReachesAField) {
  Scalar<int> dt(device, 1), other(device, 1);
  const Program step([&] { u += dt; });
  step.run();
  const auto with = [&](const std::function<void()>& set) {
    return [&, set] {
      set();
      step.run(3);
    };
  };
  EXPECT_TRUE(differ("numbers in a Scalar", with([&] { dt = own; })));
  EXPECT_TRUE(test::throws_with(with([&] { sum(u += dt).get(); }), "numbers in a Scalar"));
  EXPECT_TRUE(differ("numbers in a Scalar", with([&] { dt = other * own; })));
  dt = 1;
  EXPECT_TRUE(differ("numbers in a Scalar", with([&] { swap(dt, other = own); })));
  EXPECT_TRUE(differ("numbers in a Scalar", [&] { u += Scalar<int>(device, own); }));

  dt = 5;
  u = 0;
  step.run(2);
  EXPECT_EQ(other.get(), 1);
  if (test::rank() == 0) other = own + dt;  // it reaches no field
  EXPECT_EQ(u.read(), std::vector(40, 10));
}

TEST_F(Numbers, InStatementsAndPrograms) {
  EXPECT_TRUE(differ("numbers in a statement", [&] { u += own; }));
  EXPECT_TRUE(differ("numbers in a statement", [&] { Program([&] { u += own; }).run(); }));
  EXPECT_TRUE(differ("numbers in a st", [&] { for_each(own, [&](Index i) { u[i] = 1; }); }));
  const Table<int> table{1, own};
  EXPECT_TRUE(differ("tables", [&] { for_each(2, [&](Index i) { u[i] = table[i]; }); }));
  Array<int> v(device, 40, Boundary::nearest());
  EXPECT_TRUE(differ("fields or operations", [&] { (own == 1 ? u : v) += 1; }));
}

TEST_F(Numbers, InSeeds) {
  EXPECT_TRUE(
      differ("numbers", [&] { u = cast<int>(9 * random_uniform<float>(own, u.index(0))); }));
}

TEST_F(Numbers, InBoundaries) {
  u.set_boundary(0, Side::low, Boundary::fixed(own));
  EXPECT_TRUE(differ("boundary rules or values", [&] { u = u(-1); }));
}

TEST_F(Numbers, InViewsAndShifts) {
  EXPECT_TRUE(differ("views or shifts", [&] { u.view(own, 30) = 1; }));
  EXPECT_TRUE(differ("views or shifts", [&] { u = u(own); }));
  EXPECT_TRUE(differ("views or shifts", [&] { u = u(own == 1 ? 1 : -1); }));
}

TEST_F(Numbers, InCountsOfSteps) {
  Program step([&] { u = u(1) + cast<int>(step_index()); }, {.tile_depth = 1});
  step.run();
  u.read();
  EXPECT_TRUE(differ("counts of steps to run", [&] { step.run(own); }));
  step.set_steps_run(own);
  EXPECT_TRUE(differ("counts of steps run so far", [&] { step.run(); }));
}

TEST_F(Numbers, InValuesToWrite) {
  std::vector<int> values(40);
  values.back() = own;
  EXPECT_TRUE(differ("values to write", [&] { u.write(values); }));
  EXPECT_EQ(u.read(), std::vector(40, 0));
}

TEST_F(Numbers, MayDifferInWriteLocalAndBetweenMembers) {
  mpi::write_local(u, std::vector<int>(mpi::local_box(u).size(), test::rank()));
  EXPECT_EQ(u.read().back(), test::ranks() - 1);

  std::vector<Gapped> cells(8);
  std::memset(cells.data(), own, sizeof(Gapped) * cells.size());
  for (Gapped& cell : cells) {
    cell.flag = 1;
    cell.count = 7;
  }
  Field<Gapped, 1> gapped(device, {8}, {}, Storage::interleaved);
  gapped.write(cells);
  EXPECT_EQ(gapped.read().back().count, 7);
}

}  // namespace
}  // namespace heddle
