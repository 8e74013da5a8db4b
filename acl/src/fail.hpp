#pragma once

#include <fmt/core.h>

#include <heddle/elements/error.hpp>

namespace acl::detail {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw heddle::Error("acl: " + fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace acl::detail
