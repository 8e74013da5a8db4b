#pragma once

#include <cstdint>

namespace heddle {

/// The language of a kernel's text: OpenCL C 1.2, or CUDA C++.
enum class Dialect : std::uint8_t { opencl, cuda };

}  // namespace heddle
