// Errors: the user's, which say what to change, and the library's own.
#pragma once

#include <fmt/core.h>

#include <heddle/elements/error.hpp>
#include <heddle/elements/operand.hpp>
#include <string>

namespace heddle::detail {

/// False if it is unknown, or in one of the library's headers.
bool is_users_line(Where where);
/// `message`, followed by the user's file and line if they are known.
std::string located(std::string message, Where where);

[[noreturn]] void throw_error(const std::string& message);
/// That of this thread's last Error, for a destructor that ends the process before any handler.
std::string_view last_error_message();

template <class... Arguments>
[[noreturn]] void fail(Where where, fmt::format_string<Arguments...> format,
                       Arguments&&... arguments) {
  throw_error(located(fmt::format(format, std::forward<Arguments>(arguments)...), where));
}

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// For a state that no user's program should reach.
[[noreturn]] void internal_error(std::string_view what, Where where = Where::current());

}  // namespace heddle::detail
