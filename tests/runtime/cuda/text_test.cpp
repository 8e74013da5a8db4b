// The CUDA dialect, as far as it can be tested without a GPU.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "runtime/backends/cuda/driver.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class CudaText : public ::testing::Test {
 protected:
  static void expect_to_compile(const Program& program) {
    SKIP_WITHOUT_NVRTC();
    EXPECT_THAT(compiled_by_nvrtc(program.source(Dialect::cuda)), HasSubstr("program_1"));
  }

  Device gpu = Device::offline(DeviceKind::gpu, Dialect::cuda);
};

TEST_F(CudaText, IsTheSameFromAnyDevice) {
  const auto texts = [](const Device& device) {
    Field<float, 3> u(device, {256, 256, 256}, Boundary::mirror());
    const Program program([&] { u += 0.1 * (u(1, 0, 0) + u(0, -1, 0) + u(0, 0, 1)); });
    return std::array{program.source(Dialect::cuda), program.source(Dialect::opencl),
                      program.source()};
  };
  const auto own = texts(gpu), other = texts(Device::offline());
  EXPECT_THAT(own[0], HasSubstr("extern \"C\" __global__"));
  EXPECT_THAT(own[0], HasSubstr("heddle_lanes<float, 4>"));
  EXPECT_EQ(own[0], own[2]);
  EXPECT_EQ(own[0], other[0]);
  EXPECT_EQ(own[1], other[2]);
  EXPECT_EQ(own[0], texts(Device::offline(DeviceKind::cpu))[0]);
}

TEST_F(CudaText, KeepsNamesFromMeaningSomething) {
  std::vector<Array<float>> arrays;
  for (const char* name : {"threadIdx", "blockIdx", "sinf", "decltype", "heddle_lanes",
                           "__syncthreads", "s", "uint"}) {
    arrays.emplace_back(gpu, 4096).set_name(name);
  }
  expect_to_compile(Program([&] {
    for (Array<float>& each : arrays) each = sin(each) + arrays[0];
  }));
}

TEST_F(CudaText, HasAtomicsTablesPrintfAndRawText) {
  Array<float> a(gpu, 64);
  Array<double> d(gpu, 64);
  Array<std::int64_t> l(gpu, 64);
  const std::vector<float> entries{1, std::numeric_limits<float>::infinity()};
  expect_to_compile(Program([&] {
    for_each(64, [&](Index i) {
      const Table<float> table(entries);
      atomic_add(a[0], table[i % 2]);
      atomic_min(a[1], atomic_exchange(a[2], 1));
      atomic_max(d[0], atomic_compare_exchange(d[1], 0, 1) + atomic_add(d[2], 1));
      atomic_min(l[0], atomic_xor(l[1], i));
      heddle::printf("%d\n",
                     raw<int>("mul24({x}, 2) + __popc(threadIdx.x)", {{"x", cast<int>(i)}}));
    });
  }));
}

TEST_F(CudaText, HasTheAlgorithms) {
  Array<std::uint32_t> keys(gpu, 1 << 22), sums(gpu, 1 << 22);
  Scalar<std::uint32_t> largest(gpu, 0);
  expect_to_compile(Program([&] {
    sort(keys);
    exclusive_sum(sums, keys);
    largest = max(sums);
  }));
}

TEST_F(CudaText, ShufflesInATileWhoseRowsLieInOneWarp) {
  Field<double, 3> u(gpu, {256, 256, 256}, Boundary::periodic());
  Field<std::int8_t, 3> bytes(gpu, u.shape(), Boundary::periodic());
  Field<half, 3> halves(gpu, u.shape(), Boundary::periodic());
  const auto tiled = [&](int items_x) {
    return Program(
               [&] {
                 u = u(-3, 0, 0) + u(1, 1, 0);
                 bytes = bytes(1, 0, 0);
                 halves = halves(-1, 0, 0);
               },
               {.vector_width = 2, .tile_depth = 2, .group = {items_x, 8}, .rows = 1})
        .source(2);
  };
  EXPECT_THAT(tiled(12), Not(HasSubstr("__shfl")));
  const std::string text = tiled(16);
  EXPECT_THAT(text, ContainsRegex("double left\\w* = __shfl_up_sync\\(~0u, [^,]*, 2\\)"));
  SKIP_WITHOUT_NVRTC();
  EXPECT_THAT(compiled_by_nvrtc(text), HasSubstr("program_1"));
}

TEST_F(CudaText, ThatNvrtcRejectsGivesTheLogAndNumberedSource) {
  SKIP_WITHOUT_NVRTC();
  Array<int> a(gpu, 2);
  const Program broken([&] { for_each(2, [&](Index i) { a[i] = raw<int>("no_such_name"); }); });
  EXPECT_TRUE(
      throws_with([&] { compiled_by_nvrtc(broken.source()); }, "undefined", "   1  typedef"));
}

TEST_F(CudaText, AddsDoublesWithoutAnInstructionThatOldDevicesLack) {
  SKIP_WITHOUT_NVRTC();
  Array<double> a(gpu, 1);
  const std::string text =
      Program([&] { for_each(2, [&](Index) { atomic_add(a[0], 0.5); }); }).source();
  // Later compilers know no such device. One that is newer than the compiler gets PTX.
  const auto ptx_for = [&](const std::string& architecture) {
    return detail::cu::compile(
        "#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ " + architecture + "\n" + text, 9999);
  };
  EXPECT_THAT(ptx_for("520"), HasSubstr("cas.b64"));
  EXPECT_THAT(ptx_for("600"), ::testing::Not(HasSubstr("cas.b64")));
}

TEST(Nvrtc, SaysWhichDevicesAndDriversItCannotServe) {
  SKIP_WITHOUT_NVRTC();
  EXPECT_EQ(detail::cu::compiler_problem(90, 99), "");
  EXPECT_THAT(detail::cu::compiler_problem(90, 11), HasSubstr("newer than the driver"));
  EXPECT_THAT(detail::cu::compiler_problem(30, 99), HasSubstr("sm_30"));
}

TEST(NoCudaDriver, IsAnErrorThatSaysWhatToDo) {
  if (detail::cu::driver().problem.empty()) GTEST_SKIP() << "there is a driver";
  EXPECT_TRUE(throws_with([] { Device::find("cuda"); }, "CUDA driver", ": "));
  EXPECT_TRUE(throws_with([] { Device::offline(DeviceKind::cpu, Dialect::cuda); }, "GPU"));
}

}  // namespace
}  // namespace heddle::test
