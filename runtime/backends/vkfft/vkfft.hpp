// Fourier transforms on OpenCL. VkFFT is optional: without it, this throws.
#pragma once

#include "runtime/backends/fourier.hpp"
#include "runtime/backends/opencl/api.hpp"

namespace heddle::detail {

/// Null unless the request is plain, and one that VkFFT is good for.
std::shared_ptr<FourierPlan> plan_with_vkfft(const FourierRequest& request,
                                             const cl::CommandQueue& queue);

}  // namespace heddle::detail
