// Which of a machine's devices is the best.
#include "runtime/device/device_choice.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace heddle::test {
namespace {

using detail::Candidate;

constexpr std::uint32_t intel = 0x8086, amd = 0x1002, nvidia = 0x10de;

Candidate gpu(const char* name, std::uint32_t vendor, int units, std::int64_t gibibytes) {
  Candidate device;
  device.info.name = name;
  device.info.compute_units = units;
  device.info.memory_bytes = gibibytes << 30;
  device.info.has_double = true;
  device.hardware.vendor = vendor;
  return device;
}

Candidate integrated(Candidate device) {
  device.hardware.is_integrated = true;
  return device;
}

Candidate cpu(Candidate device) {
  device.info.kind = DeviceKind::cpu;
  return integrated(device);
}

/// In whatever order the drivers list them.
void expect_best(const char* name, std::vector<Candidate> devices) {
  const auto name_of = [](const Candidate& each) { return each.info.name; };
  std::ranges::sort(devices, {}, name_of);
  do {
    EXPECT_EQ(devices[detail::best_candidate(devices)].info.name, name);
  } while (std::ranges::next_permutation(devices, {}, name_of).found);
}

TEST(BestDevice, OfALaptopIsItsDiscreteGpu) {
  const Candidate iris = integrated(gpu("Iris", intel, 96, 26));
  const Candidate cores = cpu(gpu("cores", intel, 128, 32));
  Candidate cuda = gpu("RTX on CUDA", nvidia, 20, 4);
  cuda.info.dialect = Dialect::cuda;
  expect_best("RTX on CUDA", {iris, cores, gpu("RTX", nvidia, 20, 4), cuda});
  expect_best("discrete", {integrated(gpu("APU", amd, 40, 64)), gpu("discrete", amd, 16, 8)});
  expect_best("Iris", {iris, cores});
}

TEST(BestDevice, IsChosenByComputeUnitsOnlyWithinAVendor) {
  Candidate arc = gpu("Arc", intel, 512, 16);
  expect_best("large", {arc, gpu("large", nvidia, 128, 24), gpu("small", nvidia, 60, 48)});
  arc.info.has_double = false;
  expect_best("Radeon", {arc, gpu("Radeon", amd, 32, 8)});
  expect_best("all cores", {cpu(gpu("all cores", intel, 16, 8)), cpu(gpu("few", amd, 4, 16))});
}

}  // namespace
}  // namespace heddle::test
