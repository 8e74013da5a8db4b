#include "elements/fail.hpp"

#include <string_view>

namespace heddle::detail {

std::string located(std::string message, Where where) {
  const bool in_library =
      std::string_view(where.file_name()).find("include/heddle/") != std::string_view::npos;
  if (where.line() != 0 && !in_library) {
    message += fmt::format(" (at {}:{})", where.file_name(), where.line());
  }
  return message;
}

void internal_error(const char* what, Where where) {
  fail(where, "internal error in Heddle, please report it: {}", what);
}

}  // namespace heddle::detail
