#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <numeric>

#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;
using ::testing::HasSubstr;
using ::testing::Not;

LayoutInfo info(const Layout& layout, int nx = 100) {
  return Field<float, 2>(Device::offline(), {nx, 3}, {}, layout).layout();
}

TEST(Layouts, AreReported) {
  EXPECT_EQ(info(Layout::dense()).strides[1], 100);
  EXPECT_EQ(info(Layout::aligned(128)).strides[1], 128);
  const LayoutInfo padded = info(Layout::padded(2));
  EXPECT_EQ(padded.kind, LayoutKind::padded);
  EXPECT_EQ(padded.offset, 14);
  EXPECT_EQ(padded.strides[1], 128);
  const LayoutInfo strided = info(Layout::strided({103}, 5));
  EXPECT_EQ(strided.cells, 5 + 2 * 103 + 100);
}

TEST(Layouts, CountTheRingInABlocksSize) {
  // count, size, interior, last_size, last_interior, ring, lanes
  EXPECT_EQ(info(Layout::blocked(32, 1)).blocks, (BlockInfo{4, 32, 30, 12, 10, 1, 1}));
  EXPECT_EQ(info(Layout::blocked(64, 2, 4)).blocks, (BlockInfo{3, 64, 48, 20, 4, 2, 4}));
  EXPECT_EQ(info(Layout::blocked(32, 1), 30).blocks, (BlockInfo{1, 32, 30, 32, 30, 1, 1}));
  EXPECT_EQ(info(Layout::blocked(256, 1, 8)).blocks, (BlockInfo{1, 256, 240, 120, 100, 1, 8}));
}

TEST(Layouts, ThatAreImpossibleThrowWithTheFigures) {
  EXPECT_TRUE(throws_with([] { info(Layout::blocked(16, 2, 4)); }, "16 cells", "2 x 2 x 4"));
  EXPECT_TRUE(throws_with([] { info(Layout::blocked(30, 1, 4)); }, "30", "4 lanes"));
  EXPECT_TRUE(throws_with([] { info(Layout::blocked(30, 1, 3)); }, "not 3"));
  EXPECT_TRUE(throws_with([] { info(Layout::aligned(48)); }, "48"));
  EXPECT_TRUE(throws_with([] { info(Layout::padded(-1)); }, "-1"));
  EXPECT_TRUE(throws_with([] { info(Layout::strided({99})); }, "100", "99"));
  EXPECT_TRUE(throws_with([] { info(Layout::strided({std::int64_t{1} << 51})); }, "too large"));
}

std::string stencil_source(const Layout& layout) {
  Field<float, 2> u(Device::offline(DeviceKind::cpu), {1000, 64}, Boundary::nearest(), layout);
  return Program([&] { u = u(-1, 0) + u(1, 0) + u(0, 1); }).source();
}

TEST(Layouts, WithLanesMakeEveryNeighbourAnAlignedVector) {
  const std::string text = stencil_source(Layout::blocked(256, 1, 16));
  EXPECT_THAT(text, HasSubstr("Refreshes the rings"));
  EXPECT_THAT(text, HasSubstr("float16*)"));
  EXPECT_THAT(text, Not(HasSubstr("vload")));
  EXPECT_THAT(stencil_source({}), HasSubstr("vload16"));
}

TEST(Layouts, RefreshARingOnlyBeforeItIsRead) {
  const auto blocked = [] {
    static const Device offline = Device::offline();
    return Array<int>(offline, 100, Boundary::periodic(), Layout::blocked(32));
  };
  auto a = blocked(), b = blocked();
  EXPECT_EQ(kernel_count(Program([&] { a += b; }).source()), 1);
  EXPECT_EQ(kernel_count(Program([&] { a += b(1) + b(-1); }).source()), 2);
}

class EachLayout : public ::testing::TestWithParam<Layout> {};

INSTANTIATE_TEST_SUITE_P(, EachLayout,
                         ::testing::Values(Layout::dense(), Layout::padded(),
                                           Layout::strided({77}, 9), Layout::blocked(16, 2),
                                           Layout::blocked(40, 2, 4)));

TEST_P(EachLayout, GivesTheSameResult) {
  constexpr int nx = 71, ny = 5;
  Field<int, 2> u(device(), {nx, ny}, Boundary::periodic(), GetParam());
  Field<int, 2> other(device(), {nx, ny}, {}, Layout::aligned(512));
  Scalar<int> total(device());
  Ints cells = tabulate(nx * ny, [](int i) { return i * i % 31; });
  u.write(cells);
  Program([&] {
    u = (u(-2, 0) + 2 * u(1, 1) + cast<int>(u.index(0))) % 1000;
    u.interior() += 1;
    total = sum(u);
  }).run(3);
  swap(u, other);

  for (int step = 0; step < 3; ++step) {
    cells = tabulate(nx * ny, [&](int i) {
      const int x = i % nx, y = i / nx;
      const bool is_inner = x > 0 && x < nx - 1 && y > 0 && y < ny - 1;
      const int sum =
          cells[y * nx + (x + nx - 2) % nx] + 2 * cells[(y + 1) % ny * nx + (x + 1) % nx];
      return (sum + x) % 1000 + (is_inner ? 1 : 0);
    });
  }
  EXPECT_EQ(other.read(), cells);
  EXPECT_EQ(u.read(), Ints(cells.size()));
  EXPECT_EQ(total.get(), std::accumulate(cells.begin(), cells.end(), 0));
  EXPECT_EQ(u.clone().layout().strides, u.layout().strides);
}

}  // namespace
}  // namespace heddle::test
