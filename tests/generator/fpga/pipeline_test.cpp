// Kernels for an FPGA. Any OpenCL device can run them; `./run test fpga` uses Intel's emulator.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/text.hpp"

namespace heddle::test {
namespace {

using ::testing::ContainsRegex, ::testing::HasSubstr, ::testing::Not;

const Device& pipelined() {
  static const Device same = detail::reopen(device(), [](detail::Target& target) {
    target.architecture = detail::Architecture::fpga;
    target.fpga.is_single_item = true;
  });
  return same;
}

std::string heat_source(const Device& on, const Options& options = {.vector_width = 1}) {
  Field<float, 2> u(on, {512, 384});
  u.set_name("u");
  auto in = u.interior();
  return Program([&] { in += 0.1 * laplacian(in); }, options).source();
}

class FpgaText : public ::testing::Test {
  const ScopedVariable usual_{"HEDDLE_FPGA", std::nullopt};
};

TEST_F(FpgaText, ForIntelIsOneLoopThatReadsEachCellOnce) {
  const std::string text = heat_source(Device::offline(DeviceKind::fpga));
  EXPECT_THAT(text, HasSubstr("max_global_work_dim(0)"));
  EXPECT_THAT(text, HasSubstr("const float* restrict u"));
  EXPECT_THAT(text, HasSubstr("float u_line[1031];"));  // two rows of 514, and three cells
  EXPECT_THAT(text, Not(HasSubstr("get_")));
  EXPECT_EQ(occurrences(text, " u["), 1) << text;
  EXPECT_EQ(occurrences(text, "for ("), occurrences(text, "#pragma unroll") + 1) << text;
  EXPECT_EQ(occurrences(heat_source(Device::offline(DeviceKind::fpga), {}), "&u["), 1);
}

TEST_F(FpgaText, ForAmdHasItsAttributes) {
  const std::string text = heat_source(Device::find("offline-amd-fpga"));
  EXPECT_THAT(text, HasSubstr("xcl_array_partition(complete, 1)"));
  EXPECT_THAT(text, HasSubstr("opencl_unroll_hint"));
  EXPECT_THAT(text, Not(ContainsRegex("#pragma unroll|max_global_work_dim")));
  EXPECT_TRUE(throws_with([] { Device::find("offline-abacus"); }, "offline-amd-fpga"));
}

TEST_F(FpgaText, MayBeAnNdRangeWithAFixedGroup) {
  const ScopedVariable choice("HEDDLE_FPGA", "ndrange");
  const std::string text = heat_source(Device::offline(DeviceKind::fpga));
  EXPECT_THAT(text, ContainsRegex("reqd_work_group_size\\(256, 1, 1\\).*get_global_id"));
  EXPECT_THAT(text, Not(HasSubstr("max_global_work_dim")));
  const ScopedVariable wrong("HEDDLE_FPGA", "fast");
  EXPECT_TRUE(throws_with([] { Device::offline(DeviceKind::fpga); }, "fast", "ndrange"));
}

TEST_F(FpgaText, KeepsReductionsAndUpdatesFreeOfShortDependencies) {
  const Device board = Device::offline(DeviceKind::fpga);
  Array<float> a(board, 4096);
  a.set_name("a");
  Scalar<float> largest(board, 0);
  const std::string text = Program([&] {
                             a *= 2;
                             largest = max(a);
                           }).source();
  EXPECT_EQ(kernel_count(text), 1);
  EXPECT_THAT(text, HasSubstr("#pragma ivdep array(a)"));
  EXPECT_THAT(text, ContainsRegex("partial\\[0\\].*partial\\[15\\] = "));
  Array<std::int64_t> wide(board, 1);
  EXPECT_TRUE(throws_with([&] { for_each(4, [&](Index i) { atomic_add(wide[0], i); }); },
                          "64-bit atomics"));
}

TEST_F(FpgaText, BuffersRowsWherePlanesDoNotFit) {
  const auto buffers = [](std::int64_t n) {
    Field<float, 3> u(Device::offline(DeviceKind::fpga), {n, n, n}, Boundary::mirror());
    const std::string text = Program([&] { u = laplacian(u); }).source();
    const std::size_t at = text.find("_line[");
    return std::stoi(text.substr(at + 6));
  };
  EXPECT_GT(buffers(128), 2 * 128 * 128);
  EXPECT_LT(buffers(512), 3 * 512);
}

TEST(Pipelines, GiveEveryBoundaryItsValues) {
  SKIP_IF_LOOPS_ARE_CUT();
  constexpr int nx = 13, ny = 6, nz = 5;
  Field<int, 3> u(pipelined(), {nx, ny, nz}, Boundary::periodic()), v(pipelined(), {nx, ny, nz});
  for (const Side side : {Side::low, Side::high}) u.set_boundary(1, side, Boundary::mirror());
  u.set_boundary(2, Side::low, Boundary::nearest());
  u.set_boundary(2, Side::high, Boundary::fixed(-7));
  u = cast<int>(u.index(0) + 20 * u.index(1) + 400 * u.index(2));
  const auto cell = [](int x, int y, int z) {
    y = y < 0 ? -1 - y : y >= ny ? 2 * ny - 1 - y : y;
    return z >= nz ? -7 : (x + nx) % nx + 20 * y + 400 * std::max(z, 0);
  };
  std::vector<int> expected;
  for (int i = 0; i < nx * ny * nz; ++i) {
    const int x = i % nx, y = i / nx % ny, z = i / nx / ny;
    expected.push_back(cell(x - 2, y + 2, z) + 3 * cell(x + 1, y - 1, z - 1) +
                       5 * cell(x, y, z + 1));
  }
  for (const int width : {1, 4, 16}) {
    v = 0;
    const Program step([&] { v = u(-2, 2, 0) + 3 * u(1, -1, -1) + 5 * u(0, 0, 1); },
                       {.vector_width = width});
    EXPECT_THAT(step.source(), HasSubstr("_line["));
    step.run();
    EXPECT_EQ(v.read(), expected) << width;
  }
}

TEST(Pipelines, SumAccuratelyAndPassOnInfinityAndNan) {
  SKIP_IF_LOOPS_ARE_CUT();
  SKIP_ON_OCLGRIND();
  constexpr std::int64_t n = 20'000'003;
  Array<float> a(pipelined(), n);
  a = 0.1F;
  EXPECT_NEAR(sum(a).get() / (n * double{0.1F}), 1, 2e-7);
  auto one = a.view({77}, {78});
  one = std::numeric_limits<float>::infinity();
  EXPECT_EQ(sum(a).get(), std::numeric_limits<float>::infinity());
  one = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(std::isnan(sum(a).get()));
  EXPECT_TRUE(std::isnan(min(a).get()));
}

TEST(HostArrays, AreAlignedForDma) {
  HostArray<std::uint8_t> cells(device(), 3);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(cells.data()) %
                (device().info().kind == DeviceKind::gpu ? 64 : 4096),
            0U);
}

}  // namespace
}  // namespace heddle::test
