// For failures on the device, which the next wait throws.
#pragma once

#include <filesystem>
#include <heddle/runtime/device.hpp>
#include <source_location>
#include <string>

#include "support/errors.hpp"

namespace heddle::test {

/// How a message names the line below the call.
inline std::string next_line(std::source_location here = std::source_location::current()) {
  return std::filesystem::path(here.file_name()).filename().string() + ":" +
         std::to_string(here.line() + 1) + ")";
}

template <class... Parts>
::testing::AssertionResult wait_throws(const Device& device, const Parts&... parts) {
  return throws_with([&] { device.wait(); }, parts...);
}

}  // namespace heddle::test
