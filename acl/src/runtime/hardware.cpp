#include <acl/Kernels/aclKernel.h>
#include <acl/aclHeddle.h>
#include <dlfcn.h>

#include <cstdio>
#include <heddle/opencl.hpp>
#include <mutex>

#include "elements/types.hpp"

namespace acl {
namespace {

using detail::fail;

struct Registry {
  std::mutex mutex;
  std::vector<std::pair<CommandQueue, heddle::Device>> pairs;
};

/// Never destroyed, so that static arrays and kernels may outlive any other object.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

CommandQueue open_queue(const heddle::Device& device) {
  try {
    return std::make_shared<cl::CommandQueue>(heddle::opencl::queue_of(device), true);
  } catch (const heddle::Error&) {
    if (std::ranges::count(heddle::Device::all(), device) != 0) throw;
    return std::make_shared<cl::CommandQueue>();  // an offline device, which only prints kernels
  }
}

const cl::CommandQueue& opened(const CommandQueue& queue) {
  if (!queue) fail("a CommandQueue is null");
  if ((*queue)() == nullptr) fail("this CommandQueue has no OpenCL device");
  return *queue;
}

/// Of the device behind a queue.
template <cl_device_info Name>
auto property(const CommandQueue& queue) {
  return getDevice(queue).getInfo<Name>();
}

cl::Platform platform_of(const CommandQueue& queue) {
  return cl::Platform(property<CL_DEVICE_PLATFORM>(queue));
}

/// ACL hands out OpenCL's objects, so it passes over CUDA devices.
bool is_opencl(const heddle::Device& device) {
  return device.info().dialect == heddle::Dialect::opencl;
}

heddle::Device best_opencl() {
  const heddle::Device best = heddle::Device::best();
  return is_opencl(best) ? best : heddle::Device::find("opencl");
}

/// ASL's own library builds its objects, such as `hardware`, over those of the same names here.
[[gnu::constructor(101)]] void refuse_asls_own_library() {
  if (dlsym(RTLD_DEFAULT, "_ZN3acl6Kernel9kernelNumE") == nullptr) return;
  std::fputs(
      "acl: this program has loaded both heddle-acl and ASL's own libaslacl. Of an installed ASL, "
      "link only -laslcommon; for its solvers, build ASL's source on Heddle (doc/acl.md)\n",
      stderr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

constinit Hardware hardware;

CommandQueue fromHeddle(const heddle::Device& device) {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [queue, known] : registry().pairs) {
    if (known == device) return queue;
  }
  return registry().pairs.emplace_back(open_queue(device), device).first;
}

heddle::Device toHeddle(const CommandQueue& queue) {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [known, device] : registry().pairs) {
    if (known == queue) return device;
  }
  return registry().pairs.emplace_back(queue, heddle::opencl::adopt_queue(opened(queue)())).second;
}

detail::DefaultQueue::operator const CommandQueue&() const {
  if (chosen_) return chosen_;
  static const auto* const best = new CommandQueue(fromHeddle(best_opencl()));
  return *best;
}

const std::vector<CommandQueue>& detail::AllQueues::list() {
  static const auto* const all = [] {
    List queues;
    for (const heddle::Device& device : heddle::Device::all()) {
      if (is_opencl(device)) queues.push_back(fromHeddle(device));
    }
    return new List(std::move(queues));
  }();
  return *all;
}

const CommandQueue& detail::AllQueues::at(std::size_t i) const {
  if (empty()) best_opencl();  // throws, and says what to install
  if (i >= size()) fail("there is no queue {}: hardware.queues has {}", i, size());
  return list()[i];
}

void Hardware::setDefaultQueue(const std::string& platform, const std::string& device) {
  const auto matches = [&](const CommandQueue& queue) {
    return (platform.empty() || platform == getPlatformVendor(queue)) &&
           (device.empty() || device == getDeviceName(queue));
  };
  if (matches(defaultQueue)) return;
  const auto found = std::ranges::find_if(queues, matches);
  if (found == queues.end()) {
    fail("there is no device \"{}\" on the platform \"{}\". There are:\n{}", device, platform,
         getDevicesInfo());
  }
  defaultQueue = *found;
}

std::string Hardware::getDevicesInfo() const {
  std::string text;
  for (auto first = queues.begin(); first != queues.end();) {
    const auto end = std::find_if(first, queues.end(), [&](const CommandQueue& queue) {
      return platform_of(queue)() != platform_of(*first)();
    });
    text += fmt::format("Platform: {}\nNumber of devices: {}\n", getPlatformVendor(*first),
                        end - first);
    for (; first != end; ++first) text += "\t" + getDeviceName(*first) + "\n";
  }
  return text;
}

std::string Hardware::getDefaultDeviceInfo() const {
  return fmt::format("platform = {}\ndevice = {}", getPlatformVendor(defaultQueue),
                     getDeviceName(defaultQueue));
}

cl::Device getDevice(const CommandQueue& queue) { return opened(queue).getInfo<CL_QUEUE_DEVICE>(); }
cl::Context getContext(const CommandQueue& queue) {
  return opened(queue).getInfo<CL_QUEUE_CONTEXT>();
}

std::string getPlatformVendor(const CommandQueue& queue) {
  return platform_of(queue).getInfo<CL_PLATFORM_VENDOR>();
}
std::string getDeviceName(const CommandQueue& queue) { return property<CL_DEVICE_NAME>(queue); }
std::string getDeviceVersion(const CommandQueue& queue) {
  return property<CL_DEVICE_VERSION>(queue);
}
std::string getDriverVersion(const CommandQueue& queue) {
  return property<CL_DRIVER_VERSION>(queue);
}
cl_device_type getDeviceType(const CommandQueue& queue) { return property<CL_DEVICE_TYPE>(queue); }
cl_uint getNComputeUnits(const CommandQueue& queue) {
  return property<CL_DEVICE_MAX_COMPUTE_UNITS>(queue);
}
unsigned int getAlignment(const CommandQueue& queue) {
  return property<CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE>(queue);
}
cl_device_local_mem_type getLocalMemoryType(const CommandQueue& queue) {
  return property<CL_DEVICE_LOCAL_MEM_TYPE>(queue);
}
cl_ulong getLocalMemorySize(const CommandQueue& queue) {
  return property<CL_DEVICE_LOCAL_MEM_SIZE>(queue);
}
std::size_t getMaxItemSize(const CommandQueue& queue) {
  return property<CL_DEVICE_MAX_WORK_ITEM_SIZES>(queue).at(0);
}
cl_device_fp_config doublePrecisionSupport(const CommandQueue& queue) {
  return property<CL_DEVICE_DOUBLE_FP_CONFIG>(queue);
}

cl_uint getVectorWidth(const CommandQueue& queue, TypeID type) {
  constexpr cl_device_info queries[] = {
      CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
      CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
      CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG};
  cl_uint width = 0;
  getDevice(queue).getInfo(detail::with_type(type, [&](auto) { return queries[type]; }), &width);
  return width;
}

bool extensionAvailable(const CommandQueue& queue, Extension extension) {
  constexpr std::array names{"cl_khr_fp64", "cl_khr_int64_base_atomics",
                             "cl_khr_int64_extended_atomics", "cl_khr_gl_sharing"};
  return property<CL_DEVICE_EXTENSIONS>(queue).find(names.at(extension)) != std::string::npos;
}

namespace {

template <cl_kernel_work_group_info Query>
cl_ulong memory_of(const Kernel& kernel) {
  const cl::Kernel& built = kernel.getKernel();
  return built.getWorkGroupInfo<Query>(
      built.getInfo<CL_KERNEL_CONTEXT>().getInfo<CL_CONTEXT_DEVICES>().at(0));
}

}  // namespace

cl_ulong getKernelLocalMemSize(const Kernel& kernel) {
  return memory_of<CL_KERNEL_LOCAL_MEM_SIZE>(kernel);
}
cl_ulong getKernelPrivateMemSize(const Kernel& kernel) {
  return memory_of<CL_KERNEL_PRIVATE_MEM_SIZE>(kernel);
}

}  // namespace acl
