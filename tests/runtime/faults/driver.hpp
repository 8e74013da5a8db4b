// Stands between Heddle and the real driver, to fail its calls and to count its objects.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace heddle::test {

struct DriverPlan {
  /// Only the calls with this in their name are counted, and may fail.
  std::string among = {};
  /// Each function's calls are counted apart, since how often some are made depends on timing.
  int failing_call = -1;
  std::string failing_function = {};  // any, if empty
  /// Every later call fails too.
  bool loses_device = false;
  /// What the device answers differently, such as CL_DRIVER_VERSION.
  unsigned changed_answer = 0;
  /// Bits that are cleared from what the device says of its floats.
  std::uint64_t lacking_float_features = 0;
  std::string lacking_extension = {};
  /// If set, each OpenCL kernel takes only so many items in a group, and says so.
  std::size_t kernel_group_size = 0;

  std::map<std::string, int> calls = {};
  std::string failed = {};  // the first function that did
};

/// Each thread has its own, since a driver's threads may call its functions too.
DriverPlan& driver_plan();
/// References to the driver's objects that this thread has taken, less those that it gave back.
int live_driver_objects();

/// OpenCL's calls always pass through here; CUDA's do from now on.
void intercept_cuda();

inline constexpr const char* injected_opencl_status = "CL_OUT_OF_RESOURCES";
inline constexpr const char* injected_cuda_status = "CUDA_ERROR_OUT_OF_MEMORY";

}  // namespace heddle::test
