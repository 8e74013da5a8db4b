#include "elements/fail.hpp"

#include <array>
#include <string_view>

namespace heddle::detail {
namespace {

thread_local std::array<char, 512> last_message{};  // has no destructor, so it outlasts all others

}  // namespace

bool is_users_line(Where where) {
  return where.line() != 0 &&
         std::string_view(where.file_name()).find("include/heddle/") == std::string_view::npos;
}

std::string located(std::string message, Where where) {
  if (is_users_line(where)) message += fmt::format(" (at {}:{})", where.file_name(), where.line());
  return message;
}

void throw_error(const std::string& message) {
  last_message[message.copy(last_message.data(), last_message.size() - 1)] = '\0';
  throw Error(message);
}

std::string_view last_error_message() { return last_message.data(); }

void internal_error(std::string_view what, Where where) {
  throw InternalError(fmt::format(
      "internal error in Heddle: {} (at {}:{}). Please report this bug, with the program that "
      "causes it",
      what, where.file_name(), where.line()));
}

}  // namespace heddle::detail
