#include "runtime/io/dimensions.hpp"

#include <fmt/core.h>

namespace heddle::detail {

std::int64_t count_of(const Dimensions& dimensions) {
  std::int64_t count = 1;
  for (const std::int64_t extent : dimensions) count *= extent;
  return count;
}

std::string tuple_text(const Dimensions& dimensions) {
  std::string text;
  for (const std::int64_t extent : dimensions) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  }
  return fmt::format("({}{})", text, dimensions.size() == 1 ? "," : "");
}

}  // namespace heddle::detail
