#pragma once

#include <functional>
#include <string_view>

namespace heddle {

/// Takes one warning. Any thread may call it, but never two at once; it must not use Heddle.
using LogHandler = std::function<void(std::string_view)>;

/// Replaces the handler, which at first writes to stderr, and returns the old one. An empty one
/// drops every warning.
LogHandler set_log_handler(LogHandler handler);

}  // namespace heddle
