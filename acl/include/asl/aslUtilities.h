// Errors and numbers as text. ASL's own header takes its place if it is on the include path.
#pragma once
#pragma GCC system_header

#if __has_include_next(<aslUtilities.h>)
#include <acl/detail/precedence.h>
#include_next <aslUtilities.h>
#else

#include <acl/aclStdIncludes.h>

#include <acl/cl.hpp>
#include <cmath>
#include <heddle/elements/error.hpp>
#include <iomanip>
#include <memory>

namespace asl {

/// Padded with zeros to `width`.
template <typename T>
std::string numToStr(T value, int width = 0) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << std::setw(width) << std::setfill('0') << std::internal << value;
  return text.str();
}

[[noreturn]] inline void errorMessage(const std::string& message) { throw heddle::Error(message); }
[[noreturn]] inline void errorMessage(const char* message) { throw heddle::Error(message); }
/// Throws if an OpenCL call failed.
inline void errorMessage(cl_int status, const std::string& message) {
  if (status != CL_SUCCESS) errorMessage(message + ": OpenCL error " + std::to_string(status));
}
/// Prints a test's outcome.
inline void errorMessage(bool passed) {
  (passed ? std::cout << " Ok" : std::cerr << " ERROR") << std::endl;
}
inline void warningMessage(const std::string& message) {
  std::cerr << "Warning: " << message << std::endl;
}

}  // namespace asl

#endif
