#include <fmt/core.h>

#include <algorithm>

#include "runtime/backends/backend.hpp"

namespace heddle::detail {

std::string numbered(std::string_view source) {
  std::string text;
  for (int line = 1; !source.empty(); ++line) {
    const std::size_t end = std::min(source.find('\n'), source.size() - 1) + 1;
    text += fmt::format("{:4}  {}", line, source.substr(0, end));
    source.remove_prefix(end);
  }
  return text;
}

}  // namespace heddle::detail
