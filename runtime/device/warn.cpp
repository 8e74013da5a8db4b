#include "runtime/device/warn.hpp"

#include <fmt/core.h>

#include <heddle/runtime/log.hpp>
#include <mutex>
#include <utility>

namespace heddle {
namespace {

struct Log {
  std::mutex mutex;
  LogHandler handler = [](std::string_view message) {
    fmt::print(stderr, "heddle: {}\n", message);
  };
};

/// Never destroyed, since some warnings come at exit.
Log& the_log() {
  static auto* const log = new Log;
  return *log;
}

}  // namespace

LogHandler set_log_handler(LogHandler handler) {
  const std::scoped_lock lock(the_log().mutex);
  return std::exchange(the_log().handler, std::move(handler));
}

void detail::warn(std::string_view message) noexcept {
  try {
    const std::scoped_lock lock(the_log().mutex);
    if (the_log().handler) the_log().handler(message);
  } catch (...) {
    // A log that fails must not stop the work that it is about.
  }
}

}  // namespace heddle
