// NVRTC, loaded at run time. It needs no driver and no device.
#pragma once

#include <limits>
#include <string>

namespace heddle::detail::cu {

inline constexpr int any_version = std::numeric_limits<int>::max();

// A machine may have several. Each function takes the first whose code runs on a device of this
// compute capability, such as 90, under a driver for this major version of CUDA.

/// Why there is none, and what to do. Empty if there is one.
std::string compiler_problem(int capability = any_version, int driver_major = any_version);
/// Its version and options.
std::string compiler_identity(int capability, int driver_major);
/// Gives machine code, or PTX if the device is newer than the compiler. Throws with the log and the
/// numbered source.
std::string compile(const std::string& source, int capability, int driver_major = any_version);
/// The same for device functions that a library will link into its kernels, as LTO-IR.
std::string compile_for_linker(const std::string& source, int capability,
                               int driver_major = any_version);

}  // namespace heddle::detail::cu
