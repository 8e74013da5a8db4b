#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <heddle/heddle.hpp>
#include <numeric>
#include <thread>

#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

Ints values_of(const HostArray<int>& array) { return {array.begin(), array.end()}; }

TEST(HostArrays, AreZeroAndAligned) {
  const HostArray<int> array(device(), 5);
  EXPECT_EQ(values_of(array), Ints(5));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(array.data()) % 64, 0U);
  EXPECT_EQ(values_of(HostArray<int>(device(), 0)), Ints());
}

TEST(HostArrays, CopyABoxInTheOrderQueued) {
  Field<int, 2> u(device(), {5, 4});
  HostArray<int> in(device(), 6), first(device(), 20), second(device(), 6);
  std::iota(in.begin(), in.end(), 1);
  u.interior().write_async(in);
  u.read_async(first);
  u *= 2;
  u.interior().read_async(second);
  const Pending<int> third = u.slice(0, 1).read_async();
  in[0] = 99;  // waits for its upload
  u = 0;
  EXPECT_EQ(values_of(first), (Ints{0, 0, 0, 0, 0, 0, 1, 2, 3, 0, 0, 4, 5, 6, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(values_of(second), (Ints{2, 4, 6, 8, 10, 12}));
  EXPECT_EQ(third.get(), (Ints{0, 2, 8, 0}));
  EXPECT_TRUE(third.is_ready());
}

TEST(HostArrays, OfTheWrongSizeThrowAndChangeNothing) {
  Array<int> a(device(), counting(4));
  HostArray<int> host(device(), 3);
  std::array<int, 5> plain{};
  EXPECT_TRUE(throws_with([&] { a.write_async(host); }, "3 values", "4 cells"));
  EXPECT_TRUE(throws_with([&] { a.read_async(host); }, "3 values", "4 cells"));
  EXPECT_TRUE(throws_with([&] { a.read_into(plain); }, "5 values", "4 cells"));
  EXPECT_TRUE(throws_with([&] { a.write(plain); }, "5 values", "4 cells"));
  EXPECT_TRUE(throws_with([&] { HostArray<int>(device(), -1); }, "-1"));
  EXPECT_TRUE(throws_with([&] { Program([&] { a.read_async(); }); }, "cannot be recorded"));
  a.read_into(std::span(plain).first(4));
  EXPECT_EQ(plain, (std::array{0, 1, 2, 3, 0}));
}

/// Fills, uploads, squares, downloads and adds up a series of chunks, through two sets of memory.
Ints pipeline(const Device& on) {
  constexpr int chunks = 12, size = 1 << 16;
  std::vector<HostArray<int>> in, out;
  std::vector<Array<int>> fields;
  for (int set = 0; set < 2; ++set) {
    in.emplace_back(on, size);
    out.emplace_back(on, size);
    fields.emplace_back(on, size);
  }
  Ints totals(chunks);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const int set = chunk % 2;
    on_host([chunk](std::span<int> cells) { std::ranges::fill(cells, chunk); }, in[set]);
    fields[set].write_async(in[set]);
    fields[set] *= fields[set];
    fields[set].read_async(out[set]);
    const auto add_up = [&totals, chunk](std::span<const int> cells) {
      totals[chunk] = std::accumulate(cells.begin(), cells.end(), 0) / size;
    };
    on_host(add_up, std::as_const(out[set]));
  }
  on.wait();
  return totals;
}

TEST(HostTasks, GiveTheSameInSynchronousMode) {
  SKIP_ON_OCLGRIND();
  const Ints squares = tabulate(12, [](int i) { return i * i; });
  const Device own = detail::reopen(device(), [](auto&) {});
  EXPECT_EQ(pipeline(own), squares);
  own.set_synchronous(true);
  EXPECT_EQ(pipeline(own), squares);
  HostArray<int> host(own, 1);
  std::atomic<bool> has_run = false;
  on_host([&](std::span<int>) { has_run = true; }, host);
  EXPECT_TRUE(has_run);
  EXPECT_TRUE(Array<int>(own, size_t{1} << 20).read_async().is_ready());
}

TEST(HostTasks, HoldUpNothingThatIsIndependent) {
  HostArray<int> busy(device(), 1), free(device(), 3);
  std::promise<void> release;
  on_host([gate = release.get_future().share()](std::span<int> cell) { gate.wait(), cell[0] = 7; },
          busy);
  Array<int> a(device(), 3);
  a.write_async(free);
  a += 1;
  a.read_async(free);
  EXPECT_EQ(values_of(free), Ints(3, 1));
  release.set_value();
  EXPECT_EQ(busy[0], 7);
}

TEST(HostTasks, ReportAFailureOnceAndDropWhatFollows) {
  HostArray<int> host(device(), 1);
  on_host([](std::span<int>) { throw std::runtime_error("the disk is full"); }, host);
  on_host([](std::span<int> cell) { cell[0] = 1; }, host);
  std::thread([] { Array<int>(device(), 1); }).join();  // whose end waits, and can tell nobody
  EXPECT_TRUE(throws_with([] { device().wait(); }, "host task", "the disk is full"));
  EXPECT_EQ(host[0], 0);
  on_host([](std::span<int> cell) { cell[0] = 2; }, host);
  EXPECT_EQ(host[0], 2);
}

class HostViews : public ::testing::TestWithParam<Layout> {
 protected:
  static std::int64_t transfers() { return detail::statistics(device()).transfers; }
  Ints seen() const {
    Ints cells;
    view.read([&](std::span<const int> values) { cells.assign(values.begin(), values.end()); });
    return cells;
  }

  Field<int, 2> u{device(), {3, 2}, {}, GetParam()};
  HostView<int> view{u};
};

INSTANTIATE_TEST_SUITE_P(, HostViews, ::testing::Values(Layout::dense(), Layout::aligned()));

TEST_P(HostViews, CopyOnlyWhatTheOtherSideNeeds) {
  const bool is_shared =
      device().info().kind == DeviceKind::cpu && u.layout().kind == LayoutKind::dense;
  const std::int64_t before = transfers(), each = is_shared ? 0 : 1;
  u += 1;
  EXPECT_EQ(seen(), Ints(6, 1));
  EXPECT_EQ(seen(), Ints(6, 1));
  view.edit([](std::span<int> cells) { cells[0] = 5; });
  view.edit([](std::span<int> cells) { cells[5] = 6; });
  EXPECT_EQ(transfers() - before, each);
  u += 1;
  u += 1;
  EXPECT_EQ(transfers() - before, 2 * each);
  EXPECT_EQ(seen(), (Ints{7, 3, 3, 3, 3, 8}));
  EXPECT_EQ(transfers() - before, 3 * each);
}

TEST_P(HostViews, AgreeWithEachOtherAndLeaveTheirEditsBehind) {
  view.edit([](std::span<int> cells) { cells[1] = 1; });
  HostView(u.slice(1, 1)).edit([](std::span<int> cells) { cells[0] = 2; });
  EXPECT_EQ(seen(), (Ints{0, 1, 0, 2, 0, 0}));
  view.edit([](std::span<int> cells) { cells[2] = 3; });
  Field<int, 2> other(device(), {3, 2}, {}, GetParam());
  swap(u, other);
  EXPECT_EQ(other.read(), (Ints{0, 1, 3, 2, 0, 0}));
  EXPECT_EQ(seen(), Ints(6));
}

TEST_P(HostViews, KeepTheDeviceOutWhileTheyAreOpen) {
  view.edit([&](std::span<int> cells) {
    cells[0] = 4;
    EXPECT_TRUE(throws_with([&] { view.edit([](std::span<int>) {}); }, "already open"));
    EXPECT_TRUE(throws_with([&] { u += 1; }, "open in a HostView"));
  });
  view.read([&](std::span<const int>) { EXPECT_EQ(u.read(), (Ints{4, 0, 0, 0, 0, 0})); });
}

}  // namespace
}  // namespace heddle::test
