#include "devices.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <heddle/heddle.hpp>
#include <optional>
#include <string>

namespace tools {
namespace {

const char* kind_name(heddle::DeviceKind kind) {
  switch (kind) {
    case heddle::DeviceKind::gpu: return "GPU";
    case heddle::DeviceKind::cpu: return "CPU";
    case heddle::DeviceKind::fpga: return "FPGA";
  }
  return "device";
}

std::string size_text(std::int64_t bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g} {}", size, units[unit]);
}

void print_device(std::size_t index, const heddle::DeviceInfo& info, bool is_default) {
  fmt::print("{} {}  {}\n", is_default ? '*' : ' ', index, info.name);
  fmt::print("     {} with {} compute units, {} double precision\n", kind_name(info.kind),
             info.compute_units, info.has_double ? "with" : "without");
  fmt::print("     {}, driver {}\n", info.platform, info.driver);
  fmt::print("     {} of memory, at most {} in one allocation\n", size_text(info.memory_bytes),
             size_text(info.max_allocation_bytes));
  fmt::print("     {} of local memory, groups of up to {} work-items\n\n",
             size_text(info.local_memory_bytes), info.max_group_size);
}

}  // namespace

void print_devices() {
  const auto devices = heddle::Device::all();
  const auto print_all = [&](const std::optional<heddle::Device>& best) {
    for (std::size_t i = 0; i < devices.size(); ++i)
      print_device(i, devices[i].info(), best == devices[i]);
  };
  try {
    print_all(heddle::Device::best());
  } catch (const heddle::Error&) {
    print_all(std::nullopt);  // the list is what helps when HEDDLE_DEVICE matches nothing
    throw;
  }
  fmt::print(
      "* is the default. To choose another, set HEDDLE_DEVICE to gpu, cpu, fpga, cuda, opencl, an "
      "index or part of a name.\n");
}

}  // namespace tools
