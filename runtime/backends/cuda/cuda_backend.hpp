#pragma once

#include "runtime/backends/cuda/launch_queue.hpp"

namespace heddle::detail::cu {

class CudaBackend : public Backend {
 public:
  /// Starts the device, unless that is done.
  virtual LaunchQueue& launches() = 0;
  /// Such as 90, for sm_90.
  virtual int capability() const = 0;
  /// As the driver counts them.
  virtual int device_number() const = 0;
};

/// It opens the device's primary context, unless it is given one.
std::unique_ptr<CudaBackend> make_cuda_backend(int device, ContextRef context = nullptr);

}  // namespace heddle::detail::cu
