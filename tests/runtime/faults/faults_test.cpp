// Whichever call of the driver fails, the result is right or an error names the driver's code, and
// nothing is left behind.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>
#include <set>

#include "runtime/faults/driver.hpp"
#include "support/cuda.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

/// Makes every kind of call, and needs one kernel.
void simulate(const Device& device) {
  constexpr int n = 8;
  const Array<int> large(device, 1 << 16);
  Field<int, 2> u(device, {n, 2}, Boundary::periodic());
  u.write(counting(2 * n));
  const Scalar<int> increment(device, 10);
  const Program step([&] { u = u(1, 0) + increment; }, {.tile_depth = 1});
  // The same launches again and again, which CUDA replays as a graph.
  for (int round = 0; round < 4; ++round) step.run(4), device.wait();
  auto corner = u.view({0, 0}, {2, 2});
  const Pending<int> before = corner.read_async();
  HostView(u).edit([](std::span<int> cells) { cells[0] = -1; });
  u.view({1, 0}, {2, 2}).write_async({-2, -3});
  device.wait();
  EXPECT_EQ(before.get(), (std::vector{160, 161, 168, 169}));
  EXPECT_EQ(corner.read(), (std::vector{-1, -2, 168, -3}));
  corner.write({1, 2, 3, 4});
  if (device.info().dialect == Dialect::opencl) opencl::buffer_of(u);
  step.run();  // and a copy brings the values back to that buffer
  EXPECT_EQ(corner.read(), (std::vector{12, 172, 14, 180}));
  EXPECT_EQ(u.read()[0], 12);
}

class Faults : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (on_cuda()) intercept_cuda();
  }
  void TearDown() override { driver_plan() = {}; }

  /// Fails each call in turn, and returns the functions whose failure was thrown.
  static std::set<std::string> fail_each(DriverPlan plan, const std::function<void()>& prepare) {
    const Device sound = fresh_device();
    simulate(sound);
    std::set<std::string> thrown;
    for (const auto& [function, count] : calls_among(plan.among, prepare)) {
      plan.failing_function = function;
      for (plan.failing_call = 0; plan.failing_call < count; ++plan.failing_call) {
        SCOPED_TRACE("call " + std::to_string(plan.failing_call) + " of " + function);
        prepare();
        if (throws_under(plan, sound)) thrown.insert(function);
      }
    }
    return thrown;
  }

  static std::map<std::string, int> calls_among(const std::string& among,
                                                const std::function<void()>& prepare) {
    prepare();
    const Device device = fresh_device();
    driver_plan() = {.among = among};
    simulate(device);
    return std::exchange(driver_plan(), {}).calls;
  }

  static bool throws_under(const DriverPlan& plan, const Device& sound) {
    const int objects = live_driver_objects();
    std::optional<Device> device = fresh_device();
    driver_plan() = plan;
    bool has_thrown = false;
    try {
      simulate(*device);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(),
                  ::testing::HasSubstr(on_cuda() ? injected_cuda_status : injected_opencl_status));
      has_thrown = true;
    }
    if (!plan.loses_device) {
      driver_plan() = {};
      simulate(*device);
      EXPECT_EQ(device->allocated_bytes(), sound.allocated_bytes());
    }
    device.reset();
    EXPECT_EQ(live_driver_objects(), objects);
    driver_plan() = {};
    return has_thrown;
  }

  TemporaryFolder folder;
  ScopedVariable cache{"HEDDLE_CACHE", folder.path()};
};

using ::testing::IsSupersetOf;

TEST_F(Faults, OfOneCallLeaveTheDeviceUsable) {
  SKIP_ON_OCLGRIND();
  const std::set<std::string> thrown = fail_each({}, [] {});
  if (on_cuda()) {
    EXPECT_THAT(thrown, IsSupersetOf({"cuLaunchKernel", "cuGraphLaunch", "cuEventSynchronize"}));
  } else {
    EXPECT_THAT(thrown, IsSupersetOf({"clCreateKernel", "clSetKernelArg", "clEnqueueNDRangeKernel",
                                      "clEnqueueCopyBuffer", "clEnqueueReadBuffer",
                                      "clEnqueueReadBufferRect", "clEnqueueWriteBuffer",
                                      "clEnqueueWriteBufferRect", "clFlush", "clFinish",
                                      "clWaitForEvents"}));
  }
}

TEST_F(Faults, ThatLoseTheDeviceLetEverythingBeDestroyed) {
  SKIP_ON_OCLGRIND();
  EXPECT_THAT(fail_each({.loses_device = true}, [] {}),
              ::testing::Contains(on_cuda() ? "cuMemAllocAsync" : "clCreateBuffer"));
}

TEST_F(Faults, OfAWaitAreThrownOnlyWhenNoTransferUsesTheHostsMemory) {
  SKIP_ON_OCLGRIND();
  const Device failing = fresh_device();
  const Array<int> large(failing, 1 << 25);
  failing.wait();
  const Pending<int> cells = large.read_async();
  driver_plan() = {.among = on_cuda() ? "cuStreamSynchronize" : "clFinish", .failing_call = 0};
  EXPECT_THROW(failing.wait(), Error);
  EXPECT_TRUE(cells.is_ready());
}

TEST_F(Faults, OfABuildPutNothingWrongInTheCache) {
  const auto clear = [&] {
    for (const auto& file : folder.files()) std::filesystem::remove(file);
  };
  EXPECT_THAT(fail_each({.among = on_cuda() ? "Module" : "Program"}, clear),
              ::testing::Contains(on_cuda() ? "cuModuleLoadData" : "clBuildProgram"));
}

TEST_F(Faults, OfAnAllocationForACalledProgramChangeNoField) {
  const Device device = fresh_device();
  Array<int> steps(device, 4), u(device, counting(4), Boundary::periodic());
  const Program turn([&] { u = u(1); }), step([&] {
    steps += 1;
    turn.run();
  });
  step.run(0);
  driver_plan() = {
      .among = on_cuda() ? "Alloc" : "clCreateBuffer", .failing_call = 0, .loses_device = true};
  EXPECT_THROW(step.run(), Error);
  driver_plan() = {};
  EXPECT_EQ(steps.read(), std::vector<int>(4));
  step.run();
  EXPECT_EQ(steps.read(), std::vector(4, 1));
  EXPECT_EQ(u.read(), (std::vector{1, 2, 3, 0}));
}

TEST_F(Faults, AnotherDriverOrDeviceGetsItsOwnEntriesInTheCache) {
  const auto builds = [] {
    const Device device = detail::reopen(opencl_device(), [](detail::Target&) {});
    simulate(device);
    return detail::statistics(device).builds;
  };
  const std::int64_t kernels = builds();
  EXPECT_GT(kernels, 0);
  for (const unsigned answer : {CL_DRIVER_VERSION, CL_DEVICE_NAME}) {
    driver_plan().changed_answer = answer;
    EXPECT_EQ(builds(), kernels);
    EXPECT_EQ(builds(), 0);
  }
  driver_plan() = {};
  EXPECT_EQ(builds(), 0);
}

}  // namespace
}  // namespace heddle::test
