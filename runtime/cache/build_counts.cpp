#include "runtime/cache/build_counts.hpp"

#include <utility>

#include "elements/fail.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/device/warn.hpp"

namespace heddle::detail {
namespace {

/// The levels of a multigrid, or the tiles of one Program, are fewer.
constexpr int suspicious_builds = 32;
constexpr std::size_t max_places = 4096;

/// Without its numbers. One line may rightly build many forms, as a solve does.
std::string form_of(std::string source) {
  std::erase_if(source, [](char c) {
    return std::string_view("0123456789.e+- ").find(c) != std::string_view::npos;
  });
  return digest(source);
}

}  // namespace

void BuildCounts::add(Where origin, const std::string& source) {
  const std::string place = located("", origin);
  const std::scoped_lock lock(mutex_);
  if (counts_.size() > max_places)
    std::erase_if(counts_, [](const auto& each) { return each.second < suspicious_builds; });
  if (++counts_[place + form_of(source)] != suspicious_builds) return;
  const bool has_warned = std::exchange(counts_[place], suspicious_builds) != 0;
  if (has_warned && !place.empty()) return;
  warn(
      fmt::format("one statement has built {} different kernels, which is slow{}. Make a Program "
                  "once, outside the loop, and hold what changes in a Scalar. A Program's numbers, "
                  "any shape, shift or view's corner, and a boundary's number are each part of a "
                  "kernel's text",
                  suspicious_builds, place));
}

}  // namespace heddle::detail
