#pragma once

#include <CL/opencl.hpp>
#include <string>

#include "runtime/backend.hpp"

namespace heddle::detail {

/// Such as "CL_OUT_OF_RESOURCES (-5)".
std::string describe_status(cl_int status);
/// Throws unless the status is success. `action` is such as "launching a kernel".
void check(cl_int status, const char* action);

DeviceInfo info_of(const cl::Device& device);
/// Mesa's software driver.
bool is_llvmpipe(const DeviceInfo& info);
Target target_of(const cl::Device& device, const DeviceInfo& info);
bool is_usable(const cl::Device& device);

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
