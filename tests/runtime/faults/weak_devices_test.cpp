// OpenCL devices that offer only what the specification requires of them.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>

#include "runtime/faults/driver.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"
#include "support/warnings.hpp"

namespace heddle::test {
namespace {

using detail::Target;
using ::testing::HasSubstr, ::testing::Not;

class WeakDevice : public ::testing::Test {
 protected:
  void TearDown() override { driver_plan() = {}; }

  /// The driver is asked everything anew.
  static Device opened_under(const DriverPlan& plan) {
    cl_context context = opencl::context_of(opencl_device());
    driver_plan() = plan;
    return opencl::adopt_context(context, opencl::device_id_of(opencl_device()));
  }

  /// A typical one, so that it gets the same schedules on every machine.
  static Device gpu_whose_kernels_take(std::size_t items) {
    return detail::reopen(opened_under({.kernel_group_size = items}), [](Target& target) {
      target = {.has_double = target.has_double, .faults = target.faults, .fpga = target.fpga};
    });
  }
};

TEST_F(WeakDevice, WithSmallKernelGroupsRunsWhatHeddleShapes) {
  constexpr int n = 2000;
  Array<int> a(gpu_whose_kernels_take(24), counting(n));
  a += 1;
  const Program twice([&] { for_each(n, [&](Index i) { a[i] *= 2; }); });
  twice.run();
  EXPECT_EQ(a.read(), tabulate(n, [](int i) { return 2 * i + 2; }));
  EXPECT_EQ(sum(a).get(), n * (n + 1));
}

TEST_F(WeakDevice, WithSmallKernelGroupsRunsWhatWouldBeTiled) {
  SKIP_ON_OCLGRIND();
  constexpr int n = 256, steps = 64;
  Field<int, 2> u(gpu_whose_kernels_take(16), {n, n}, Boundary::periodic());
  u.write(counting(n * n));
  const Program step([&] { u = max(u(1, 0), u(0, 1)); });
  ASSERT_NE(step.source(steps), step.source());
  step.run(steps);
  std::vector<int> expected = counting(n * n);
  for (int round = 0; round < steps; ++round) {
    expected = tabulate(n * n, [&](int i) {
      return std::max(expected[i / n * n + (i + 1) % n], expected[(i + n) % (n * n)]);
    });
  }
  EXPECT_EQ(u.read(), expected);
}

TEST_F(WeakDevice, WithSmallKernelGroupsRefusesALargerOneOfTheUsers) {
  Array<int> a(gpu_whose_kernels_take(16), 32);
  const auto store = [&](Index, Index item) { a[item] += 1; };
  const std::string line = "weak_devices_test.cpp:" + std::to_string(__LINE__ + 1);
  const auto too_large = [&] { for_each_group(1, 32, store); };
  EXPECT_TRUE(throws_with(too_large, "32 work-items", "at most 16", line));
  EXPECT_TRUE(throws_with([&] { Program(too_large).run(); }, "32 work-items", "at most 16", line));
  for_each_group(1, 16, store);
  EXPECT_EQ(a.read(), tabulate(32, [](int i) { return i < 16 ? 1 : 0; }));
}

TEST_F(WeakDevice, WithoutSubnormalsRefusesSuchANumber) {
  const Warnings warnings;
  Array<float> a(opened_under({.lacking_float_features = CL_FP_DENORM}), 2);
  EXPECT_EQ(warnings.all.size(), 1U);
  EXPECT_TRUE(throws_with([&] { Program([&] { a = 1e-30F / (a + 1e-40F); }); }, "subnormal",
                          "weak_devices_test.cpp"));
  const Table<float> table{1, -1e-40F};
  EXPECT_TRUE(throws_with([&] { for_each(2, [&](Index i) { a[i] = table[i]; }); }, "subnormal"));
  constexpr float least = std::numeric_limits<float>::min();
  Program([&] { a += least; }).run();
  EXPECT_EQ(a.read(), std::vector(2, least));
}

TEST_F(WeakDevice, WhoseFloatsAreNotIeeeIsRefused) {
  if (device().info().kind == DeviceKind::fpga) GTEST_SKIP() << "an FPGA's compiler decides";
  EXPECT_TRUE(throws_with([] { opened_under({.lacking_float_features = CL_FP_INF_NAN}); }, "NaN"));
  EXPECT_TRUE(throws_with([] { opened_under({.lacking_float_features = CL_FP_ROUND_TO_NEAREST}); },
                          "nearest"));
}

TEST_F(WeakDevice, WithoutExtendedAtomicsGivesTheSameResults) {
  const Device basic = opened_under({.lacking_extension = "cl_khr_int64_extended_atomics"});
  bool has_atomics = false;
  detail::reopen(basic, [&](Target& target) { has_atomics = target.has_64_bit_atomics; });
  if (!has_atomics) GTEST_SKIP() << "the device has no 64-bit atomics";
  constexpr std::int64_t big = std::int64_t{1} << 40;
  Array<std::int64_t> a(basic, std::vector<std::int64_t>{5, -9 * big, -1, 0, 0, 0});
  Array<std::uint64_t> b(basic, 1);
  const Program program([&] {
    for_each_group(2, 24, [&](Index group, Index item) {
      LocalArray<std::int64_t> shared(1);
      if_(item == 0, [&] { shared[0] = -1; });
      barrier();
      const Index i = 24 * group + item, bit = Index(1) << i;
      atomic_min(a[0], (i - 7) * big);
      atomic_max(a[1], (i - 50) * big);
      atomic_and(a[2], ~bit);
      atomic_or(a[3], bit);
      atomic_xor(a[4], 3 * bit);
      atomic_max(b[0], cast<std::uint64_t>(i - 2));
      atomic_max(shared[0], i * big);
      barrier();
      if_(i == 0, [&] { a[5] = shared[0]; });
    });
  });
  EXPECT_THAT(program.source(), Not(HasSubstr("extended")));
  program.run();
  EXPECT_EQ(a.read(), (std::vector<std::int64_t>{-7 * big, -3 * big, -256 * big, 256 * big - 1,
                                                 256 * big + 1, 23 * big}));
  EXPECT_EQ(b.read()[0], ~std::uint64_t{0});
}

// The drivers of these tests take no more than 2^32 - 1 items in a launch.
TEST(HugeLaunches, ReachTheirLastItemsAlongOneAxis) {
  SKIP_ON_OCLGRIND();
  SKIP_ON_LLVMPIPE("is too slow for this");
  constexpr std::int64_t n = (std::int64_t{1} << 32) + 3;
  Array<std::int64_t> seen(device(), 3);
  const auto note = [&](Index i) { if_((i & 0x7fffffff) == 2, [&] { seen[i >> 31] += i; }); };
  Program([&] { for_each(n, note); }, {.vector_width = 1}).run();
  EXPECT_EQ(seen.read(), (std::vector<std::int64_t>{2, (n + 1) / 2, n - 1}));
}

TEST(HugeLaunches, ReachTheirLastGroupsAlongSeveralAxes) {
  SKIP_ON_OCLGRIND();
  SKIP_ON_LLVMPIPE("is too slow for this");
  constexpr std::int64_t nx = 4096, ny = 4100;
  Array<int> rows(device(), ny);
  // One plan serves both, since the counts are its arguments.
  for (const std::int64_t count : {ny, std::int64_t{3}}) {
    for_each_group({nx, count}, {256, 1}, [&](Index x, Index y, Index item, Index) {
      if_(x == nx - 1, [&] { if_(item == 255, [&] { rows[y] += 1; }); });
    });
  }
  EXPECT_EQ(rows.read(), tabulate(ny, [](int y) { return y < 3 ? 2 : 1; }));
}

}  // namespace
}  // namespace heddle::test
