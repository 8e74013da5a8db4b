// Errors: the user's, which say what to change, and the library's own.
#pragma once

#include <fmt/core.h>

#include <heddle/elements/error.hpp>
#include <heddle/elements/operand.hpp>
#include <string>

namespace heddle::detail {

/// `message`, followed by the user's file and line if they are known.
std::string located(std::string message, Where where);

template <class... Arguments>
[[noreturn]] void fail(Where where, fmt::format_string<Arguments...> format,
                       Arguments&&... arguments) {
  throw Error(located(fmt::format(format, std::forward<Arguments>(arguments)...), where));
}

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// For a state that no user's program should reach.
[[noreturn]] void internal_error(const char* what, Where where = Where::current());

}  // namespace heddle::detail
