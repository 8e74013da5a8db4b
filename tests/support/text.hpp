#pragma once

#include <string_view>

namespace heddle::test {

inline int occurrences(std::string_view text, std::string_view part) {
  int found = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++found;
  }
  return found;
}

inline int kernel_count(std::string_view source) {
  return occurrences(source, "__kernel ") + occurrences(source, "__global__ ");
}

}  // namespace heddle::test
