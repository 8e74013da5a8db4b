// Fourier transforms on CUDA.
#pragma once

#include "runtime/backends/cuda/launch_queue.hpp"
#include "runtime/backends/fourier.hpp"

namespace heddle::detail::cu {

/// Null if the request is not plain and cuFFT cannot link callbacks.
std::shared_ptr<FourierPlan> plan_with_cufft(const FourierRequest& request,
                                             std::shared_ptr<LaunchQueue> launches, int capability);

}  // namespace heddle::detail::cu
