#pragma once

#include <acl/aclTypes.h>
#include <fmt/core.h>

#include <heddle/elements/error.hpp>

namespace acl::detail {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw heddle::Error("acl: " + fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Adds the user's line to whatever error `action` throws.
template <class Action>
void for_kernel_at(const Site& site, Action action) try {
  action();
} catch (const heddle::Error& error) {
  throw heddle::Error(
      fmt::format("{} (in the kernel made at {}:{})", error.what(), site.file, site.line));
}

}  // namespace acl::detail
