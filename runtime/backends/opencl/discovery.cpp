// Finds the OpenCL devices and reads their limits.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "elements/fail.hpp"
#include "runtime/backends/opencl/api.hpp"
#include "runtime/backends/opencl/pocl.hpp"

namespace heddle::detail {
namespace {

std::string trimmed(const std::string& text) {
  const std::string_view blank(" \0", 2);
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(blank) + 1 - first);
}

/// Khronos's loader, which CUDA ships, cuts its list of drivers at the first colon, in place. Child
/// processes would then miss all drivers but one.
std::vector<cl::Platform> load_platforms() {
  char* const drivers = std::getenv("OCL_ICD_FILENAMES");
  const std::string whole = drivers != nullptr ? drivers : "";
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  if (drivers != nullptr && whole != drivers) std::ranges::copy(whole, drivers);
  return platforms;
}

template <cl_device_info Name>
std::int64_t number(const cl::Device& device) {
  return static_cast<std::int64_t>(device.getInfo<Name>());
}

bool has_extension(const cl::Device& device, const std::string& name) {
  const std::string names = ' ' + trimmed(device.getInfo<CL_DEVICE_EXTENSIONS>()) + ' ';
  return names.find(' ' + name + ' ') != std::string::npos;
}

bool has_float_feature(const cl::Device& device, cl_device_fp_config feature) {
  return (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & feature) != 0;
}

/// Mesa's software driver.
bool is_llvmpipe(const DeviceInfo& info) { return info.name.starts_with("llvmpipe"); }

void add_devices(const cl::Platform& platform, Discovery& discovery) {
  const std::string name = trimmed(platform.getInfo<CL_PLATFORM_NAME>());
  std::vector<cl::Device> devices;
  const cl_int status = platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
  if (status != CL_SUCCESS) devices.clear();
  // One broken driver must not hide the others.
  if (const std::string why = devices.empty() && name == pocl::platform ? pocl::disk_problem() : "";
      !why.empty()) {
    discovery.left_out.push_back(why);
  } else if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND) {
    discovery.left_out.push_back(
        fmt::format("{} is left out: its driver failed with {}", name, describe_status(status)));
  }
  for (const cl::Device& device : devices) {
    if (const std::string why = why_unusable(device); why.empty()) {
      discovery.backends.push_back(make_opencl_backend(device));
    } else {
      discovery.left_out.push_back(fmt::format(
          "{} ({}) is left out: {}", trimmed(device.getInfo<CL_DEVICE_NAME>()), name, why));
    }
  }
}

}  // namespace

std::string why_unusable(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_AVAILABLE>() == CL_FALSE) return "it is not available";
  // The version reads "OpenCL <major>.<minor> ...".
  if (const std::string version = trimmed(device.getInfo<CL_DEVICE_VERSION>());
      version < "OpenCL 1.2") {
    return fmt::format("it has {}, and Heddle needs OpenCL 1.2 or later", version);
  }
  // Cells are copied to and fro as bytes.
  const bool is_little_endian = device.getInfo<CL_DEVICE_ENDIAN_LITTLE>() != CL_FALSE;
  if (is_little_endian != (std::endian::native == std::endian::little))
    return "its bytes are in another order than the host's";
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  if (type == CL_DEVICE_TYPE_CUSTOM) return "it runs only its built-in kernels";
  // The embedded profile allows this. On an FPGA, whoever compiles the kernels decides.
  if ((type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) != 0) {
    if (!has_float_feature(device, CL_FP_INF_NAN)) return "its floats have no infinity or NaN";
    if (!has_float_feature(device, CL_FP_ROUND_TO_NEAREST))
      return "its floats do not round to nearest";
  }
  return "";
}

DeviceInfo info_of(const cl::Device& device) {
  // A simulator may claim to be every kind; a real GPU never claims to be a CPU.
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const DeviceKind kind = (type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceKind::cpu
                          : (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu
                                                             : DeviceKind::fpga;
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  return {trimmed(device.getInfo<CL_DEVICE_NAME>()),
          trimmed(platform.getInfo<CL_PLATFORM_NAME>()),
          trimmed(device.getInfo<CL_DRIVER_VERSION>()),
          kind,
          static_cast<int>(number<CL_DEVICE_MAX_COMPUTE_UNITS>(device)),
          number<CL_DEVICE_GLOBAL_MEM_SIZE>(device),
          number<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(device),
          number<CL_DEVICE_LOCAL_MEM_SIZE>(device),
          number<CL_DEVICE_MAX_WORK_GROUP_SIZE>(device),
          has_extension(device, "cl_khr_fp64")};
}

Hardware hardware_of(const cl::Device& device, const DeviceInfo& info) {
  cl_bool shares_memory = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &shares_memory);
  return {device.getInfo<CL_DEVICE_VENDOR_ID>(), shares_memory != CL_FALSE,
          is_llvmpipe(info)
              ? "llvmpipe ends a work-item's loops after 65,535 rounds in all, and takes liberties "
                "with NaN and the sign of zero, so results may be wrong. On a CPU, use PoCL"
              : ""};
}

std::int64_t group_limit(const cl::Kernel& kernel, const cl::Device& device, const Hardware& of) {
  const std::size_t limit = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device);
  // NVIDIA's driver may say 256 of any kernel, though it fits the registers to the required size.
  const bool says_nothing = limit == 0 || (of.vendor == nvidia_vendor && limit >= 256);
  return says_nothing ? std::numeric_limits<std::int64_t>::max() : static_cast<std::int64_t>(limit);
}

Target target_of(const cl::Device& device, const DeviceInfo& info) {
  if (info.kind == DeviceKind::fpga) {
    const bool is_amd = info.platform.starts_with("Xilinx") || info.platform.starts_with("AMD");
    Target fpga = chosen_fpga_target(is_amd ? FpgaVendor::amd : FpgaVendor::intel);
    fpga.has_double = info.has_double;
    fpga.has_subnormal_floats = has_float_feature(device, CL_FP_DENORM);
    return fpga;
  }
  Target target;
  // llvmpipe imitates a GPU, and cuts the long loops of a CPU's schedules short.
  const bool is_like_gpu = info.kind == DeviceKind::gpu || is_llvmpipe(info);
  target.architecture = is_like_gpu ? Architecture::gpu : Architecture::cpu;
  target.compute_units = std::max(info.compute_units, 1);
  target.max_group_size = info.max_group_size;
  const auto extents = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    target.max_group_extents[axis] =
        axis < extents.size() ? static_cast<std::int64_t>(extents[axis]) : 1;
  }
  target.local_memory_bytes = info.local_memory_bytes;
  target.constant_memory_bytes = number<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(device);
  target.argument_bytes = number<CL_DEVICE_MAX_PARAMETER_SIZE>(device);
  target.has_double = info.has_double;
  target.has_fma = has_float_feature(device, CL_FP_FMA);
  target.has_subnormal_floats = has_float_feature(device, CL_FP_DENORM);
  target.has_64_bit_atomics = has_extension(device, "cl_khr_int64_base_atomics");
  target.has_extended_64_bit_atomics = has_extension(device, "cl_khr_int64_extended_atomics");
  if (info.kind == DeviceKind::cpu) {
    const bool is_pocl = info.platform == pocl::platform;
    target.faults = {.barriers_in_control_flow = is_pocl,
                     .widened_ints = is_llvmpipe(info),
                     .exchanges_in_loops = info.platform.starts_with("Intel"),
                     .printed_doubles = is_pocl,
                     .split_vectors = is_pocl};
  }
  target.memory_bytes = info.memory_bytes;
  if (const auto line = number<CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE>(device); line > 0) {
    target.cache_line_bytes = static_cast<int>(line);
  }
  if (info.kind == DeviceKind::cpu) {
    target.wavefront = 1;
    target.cache_bytes = number<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(device);
  } else if (has_extension(device, "cl_nv_device_attribute_query")) {
    target.wavefront = static_cast<int>(number<CL_DEVICE_WARP_SIZE_NV>(device));
    const bool is_large = number<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) >= 9 &&
                          number<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(device) <= 10;
    if (is_large) target.unit_local_bytes = std::int64_t{224} << 10;
  } else if (has_extension(device, "cl_amd_device_attribute_query")) {
    cl_uint width = 0;
    constexpr cl_device_info wavefront_width_amd = 0x4043;
    if (device.getInfo(wavefront_width_amd, &width) == CL_SUCCESS && width > 0) {
      target.wavefront = static_cast<int>(width);
    }
    target.unit_local_bytes = target.local_memory_bytes;
  }
  return target;
}

Discovery discover_opencl() {
  Discovery discovery;
  const std::vector<cl::Platform> platforms = load_platforms();
  for (const cl::Platform& platform : platforms) add_devices(platform, discovery);
  discovery.absence =
      platforms.empty() ? "no OpenCL platform is installed" : "no OpenCL platform has a device";
  discovery.absence +=
      ": install your GPU's OpenCL driver, or PoCL to run on the CPU (on Debian and Ubuntu, the "
      "package pocl-opencl-icd)";
  return discovery;
}

}  // namespace heddle::detail
