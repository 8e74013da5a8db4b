// Choosing a device, and staying within its limits.
#include <algorithm>
#include <heddle/heddle.hpp>

#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/text.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using detail::Target;

TEST(Devices, AreFoundByIndexKindOrPartOfTheName) {
  const std::vector<Device> all = Device::all();
  ASSERT_FALSE(all.empty());
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(Device::find(std::to_string(i)), all[i]);
  EXPECT_EQ(Device::find(all[0].name().substr(1)).name(), all[0].name());
  const DeviceKind kind = all[0].info().kind;
  EXPECT_EQ(Device::find(std::array{"gpu", "cpu", "fpga"}[static_cast<int>(kind)]), all[0]);
}

TEST(Devices, TheBestIsAGpuUnlessTheEnvironmentSaysOtherwise) {
  const std::vector<Device> all = Device::all();
  const auto is_gpu = [](const Device& each) { return each.info().kind == DeviceKind::gpu; };
  const ScopedVariable unset("HEDDLE_DEVICE", std::nullopt);
  EXPECT_EQ(is_gpu(Device::best()), std::ranges::any_of(all, is_gpu));
  const ScopedVariable last("HEDDLE_DEVICE", std::to_string(all.size() - 1));
  EXPECT_EQ(Device::best(), all.back());
}

TEST(Devices, AMissingOneIsAnErrorThatListsTheOthers) {
  const std::string present = device().name();
  EXPECT_TRUE(throws_with([] { Device::find("abacus"); }, "abacus", present));
  EXPECT_TRUE(throws_with([] { Device::find("4096"); }, "4096"));
  EXPECT_TRUE(throws_with([] { Device::find("99999999999999999999999"); }, "9999"));
  const ScopedVariable choice("HEDDLE_DEVICE", "abacus");
  EXPECT_TRUE(throws_with([] { Device::best(); }, "HEDDLE_DEVICE", "abacus"));
}

TEST(Devices, DoNotMixInOneStatement) {
  Array<int> here(device(), 4), there(fresh_device(), 4);
  EXPECT_TRUE(throws_with([&] { here = there + 1; }, "device"));
  EXPECT_TRUE(throws_with([&] { swap(here, there); }, "device"));
  EXPECT_TRUE(throws_with([&] { Program([&] { here = there; }).run(); }, "device"));
  EXPECT_TRUE(throws_with([&] { for_each(4, [&](Index i) { here[i] = there[i]; }); }, "device"));
}

bool works_without_a_driver() {
  const TemporaryFolder empty;
  const ScopedVariable vendors("OCL_ICD_VENDORS", empty.path());
  const ScopedVariable libraries("OCL_ICD_FILENAMES", std::nullopt);
  const ScopedVariable gpus("CUDA_VISIBLE_DEVICES", "");
  const ScopedVariable unset("HEDDLE_DEVICE", std::nullopt);
  Array<float> a(Device::offline(), 8);
  return throws_with([] { Device::best(); }, "OpenCL", "install") &&
         kernel_count(Program([&] { a += 1; }).source()) == 1;
}

TEST(NoDriver, IsAnErrorThatSaysWhatToInstallAndKernelsStillPrint) {
  if (std::getenv("OCLGRIND_DATA_RACES") != nullptr) GTEST_SKIP() << "Oclgrind is always there";
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which has loaded no driver
  EXPECT_EXIT(std::exit(works_without_a_driver() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST(Limits, AnAllocationThatIsTooLargeNamesBothSizes) {
  const std::int64_t limit = device().info().max_allocation_bytes;
  EXPECT_TRUE(throws_with([&] { Array<std::uint8_t>(device(), limit + 16); },
                          std::to_string(limit + 16), std::to_string(limit)));
  EXPECT_EQ(Array<int>(device(), 2).read(), (std::vector{0, 0}));
}

TEST(Limits, DoubleNeedsADeviceThatHasIt) {
  const Device single = detail::reopen(device(), [](Target& target) { target.has_double = false; });
  Array<float> a(single, 2);
  EXPECT_TRUE(throws_with([&] { Array<double>(single, 2) = 1; }, "double"));
  EXPECT_TRUE(throws_with([&] { a = cast<float>(cast<double>(a) / 3); }, "double"));
  a = select(a == 0, 0.25, 0.1) + cast<float>(0.5);
  EXPECT_EQ(sum(a).get(), 1.5);
}

TEST(Limits, WideAtomicsNeedADeviceThatHasThem) {
  const Device narrow =
      detail::reopen(device(), [](Target& target) { target.has_64_bit_atomics = false; });
  Array<std::int64_t> a(narrow, 1);
  EXPECT_TRUE(throws_with([&] { for_each(4, [&](Index i) { atomic_add(a[0], i); }); }, "atomic"));
  EXPECT_EQ(sum(a + 1).get(), 1);
}

TEST(Limits, TooMuchLocalMemoryIsAnErrorBeforeAnyLaunch) {
  Array<int> a(device(), 4);
  const std::int64_t limit = device().info().local_memory_bytes;
  const auto body = [&] {
    a = 1;
    for_each_group(1, 4, [&](Index, Index item) {
      LocalArray<int> first(limit / 4), second(limit / 4);  // each alone would fit
      first[item] = 1;
      second[item] = 2;
      barrier();
      a[item] = first[3 - item] + second[3 - item];
    });
  };
  EXPECT_TRUE(throws_with([&] { Program(body).run(); }, "local", std::to_string(2 * limit)));
  EXPECT_EQ(a.read(), std::vector<int>(4));
}

TEST(Limits, ADeviceWithSmallGroupsStillReducesAndRefusesLargerOnes) {
  const Device small = detail::reopen(device(), [](Target& target) {
    target.architecture = detail::Architecture::gpu;
    target.max_group_size = 6;
    target.max_group_extents = {6, 2, 1};
  });
  Field<int, 3> u(small, {33, 5, 3});
  u = 2;
  EXPECT_EQ(sum(u).get(), 990);
  const auto store = [&](Index, Index item) { u.at(item, 0, 0) = 1; };
  EXPECT_TRUE(throws_with([&] { for_each_group(1, 32, store); }, "32", "6"));
}

TEST(Limits, HundredsOfConditionsAreSplitToFit) {
  const Device strict =
      detail::reopen(device(), [](Target& target) { target.argument_bytes = 1024; });
  std::vector<Array<int>> terms;
  for (int k = 0; k < 200; ++k) terms.emplace_back(strict, std::vector{1, k, 199 - k, 2});
  Expr<bool> are_positive = terms[0] > 0;
  for (const Array<int>& term : terms) are_positive = are_positive && term > 0;
  Array<int> out(strict, 4);
  out = select(are_positive, 7, 3);
  EXPECT_EQ(out.read(), (std::vector{7, 3, 3, 7}));
}

TEST(Limits, HundredsOfArraysInOneExpressionAreSplitToFit) {
  constexpr int arrays = 300;
  const Device strict =
      detail::reopen(device(), [](Target& target) { target.argument_bytes = 1024; });
  std::vector<Array<int>> terms;
  for (int k = 0; k < arrays; ++k) terms.emplace_back(strict, counting(3, k));
  const auto total = [&] {
    Expr<int> result = 0;
    for (const Array<int>& term : terms) result += term;
    return result;
  };
  Array<int> out(strict, 3);
  const Program program([&] { out = total(); }, {.vector_width = 1});
  const std::string source = program.source(Dialect::opencl);
  for (auto at = source.find("__kernel"); at != std::string::npos;
       at = source.find("__kernel", at + 1)) {
    EXPECT_LE(occurrences(source.substr(at, source.find('{', at) - at), "__global"), 128);
  }
  program.run();
  EXPECT_EQ(out.read(), (std::vector{44850, 45150, 45450}));
}

/// Skips the test where the device cannot comfortably hold `bytes` in one buffer.
#define SKIP_UNLESS_IT_HOLDS(bytes)                     \
  SKIP_ON_OCLGRIND();                                   \
  if (device().info().max_allocation_bytes < (bytes) || \
      device().info().memory_bytes < 3 * (bytes))       \
  GTEST_SKIP() << "the device has too little memory"

TEST(LargeFields, OfMoreThanFourGibibytesAreZeroedAndReachedToTheEnd) {
  constexpr std::int64_t n = (std::int64_t{1} << 30) + 32;
  SKIP_UNLESS_IT_HOLDS(4 * n);
  Array<float> a(fresh_device(), n);
  auto end = a.view({n - 2}, {n});
  end += 1.5;
  EXPECT_EQ(end.read(), (std::vector{1.5F, 1.5F}));
  EXPECT_EQ(count(a != 0).get(), 2);
}

TEST(LargeFields, HaveCoordinatesBeyond31Bits) {
  constexpr std::int64_t n = (std::int64_t{1} << 31) + 35;
  SKIP_UNLESS_IT_HOLDS(n + 16);
  Array<std::uint8_t> a(fresh_device(), n);
  a = cast<std::uint8_t>(a.index(0) >> 30);
  for_each(1, [&](Index i) { a[n - 1 - i] += 5; });
  EXPECT_EQ(a.view({n - 2}, {n}).read(), (std::vector<std::uint8_t>{2, 7}));
  EXPECT_EQ(sum(a).get(), (1U << 30) + 75);
}

}  // namespace
}  // namespace heddle::test
