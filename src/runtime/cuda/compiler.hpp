// NVRTC, loaded at run time. It needs no driver and no device.
#pragma once

#include <string>

namespace heddle::detail::cu {

/// Why there is no compiler, and what to do. Empty if there is one.
const std::string& compiler_problem();
/// The same, or why its code would not run on this device under a driver of this major version.
std::string compiler_problem(int capability, int driver_major);
/// Its version and options.
std::string compiler_identity();
/// For a compute capability such as 90. Gives machine code, or PTX if the device is newer than the
/// compiler. Throws with the log and the numbered source.
std::string compile(const std::string& source, int capability);

}  // namespace heddle::detail::cu
