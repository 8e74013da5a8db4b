#pragma once

#include <CL/opencl.hpp>
#include <string>

#include "runtime/backends/backend.hpp"

namespace heddle::detail {

/// Such as "CL_OUT_OF_RESOURCES (-5)".
std::string describe_status(cl_int status);
/// Throws unless the status is success. `action` is such as "launching a kernel".
void check(cl_int status, const char* action);

DeviceInfo info_of(const cl::Device& device);
Hardware hardware_of(const cl::Device& device, const DeviceInfo& info);
Target target_of(const cl::Device& device, const DeviceInfo& info);
/// Such as "it is not available". Empty if it can be used.
std::string why_unusable(const cl::Device& device);
/// The most items in a group of this kernel.
std::int64_t group_limit(const cl::Kernel& kernel, const cl::Device& device, const Hardware& of);

class OpenClBackend : public Backend {
 public:
  virtual const cl::CommandQueue& compute_queue() = 0;
};
/// It makes its own context and compute queue unless it is given them.
std::unique_ptr<Backend> make_opencl_backend(const cl::Device& device,
                                             const cl::Context& context = cl::Context(),
                                             const cl::CommandQueue& queue = cl::CommandQueue());

/// Page-backed host memory as a zero-filled buffer, for a device that is the host's own processor.
cl::Buffer make_host_buffer(const cl::Context& context, std::size_t bytes, std::size_t alignment);

}  // namespace heddle::detail
