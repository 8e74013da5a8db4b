#pragma once

#include <cstdlib>
#include <string>

namespace heddle::detail {

/// Empty if it is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline bool is_switched_on(const char* name) {
  const std::string value = environment(name);
  return !value.empty() && value != "0";
}

}  // namespace heddle::detail
