#include "baseline.hpp"

#include <stdexcept>

namespace bench {
namespace {

constexpr const char* kernels =
#include "kernels.inc"
    ;

std::string trimmed(const std::string& text) {
  const auto first = text.find_first_not_of(' ');
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

// Devices of one name are told apart by their order.
cl::Device same_device(const heddle::Device& wanted) {
  int namesakes_before = 0;
  for (const auto& device : heddle::Device::all()) {
    if (device == wanted) break;
    if (device.name() == wanted.name() && device.info().dialect == wanted.info().dialect)
      ++namesakes_before;
  }
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const auto& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const auto& device : devices) {
      if (trimmed(device.getInfo<CL_DEVICE_NAME>()) != trimmed(wanted.name())) continue;
      if (namesakes_before-- == 0) return device;
    }
  }
  throw std::runtime_error("the baseline needs OpenCL, which does not list " + wanted.name());
}

}  // namespace

Baseline::Baseline(const heddle::Device& device)
    : device_(same_device(device)), context_(device_), queue_(context_, device_) {}

cl::Buffer Baseline::filled(std::size_t count, float value) {
  cl::Buffer buffer(context_, CL_MEM_READ_WRITE, count * sizeof(float));
  queue_.enqueueFillBuffer(buffer, value, 0, count * sizeof(float));
  return buffer;
}

cl::Buffer Baseline::copy_of(const std::vector<float>& values) {
  cl::Buffer buffer = filled(values.size(), 0);
  write(buffer, values);
  return buffer;
}

cl::Program Baseline::build(const std::string& flags) {
  if (const auto built = programs_.find(flags); built != programs_.end()) return built->second;
  cl::Program program(context_, kernels);
  try {
    program.build(("-w " + flags).c_str());
  } catch (const cl::Error&) {
    throw std::runtime_error(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
  }
  return programs_[flags] = program;
}

}  // namespace bench
