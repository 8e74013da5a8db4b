#include "cache.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "runtime/cache/disk_cache.hpp"

namespace tools {
namespace {

using heddle::detail::DiskCache;

std::string size_of(const DiskCache::Usage& usage) {
  return fmt::format("{} {}, {:.1f} MiB", usage.files, usage.files == 1 ? "file" : "files",
                     static_cast<double>(usage.bytes) / (1 << 20));
}

}  // namespace

void print_cache() {
  const DiskCache cache;
  if (!cache.is_enabled())
    return fmt::print("The cache is off. To have one, set HEDDLE_CACHE to a folder.\n");
  fmt::print("{}: {} of at most {} MiB\n", cache.folder().string(), size_of(cache.usage()),
             cache.limit_bytes() >> 20);
}

void clear_cache() {
  const DiskCache cache;
  if (!cache.is_enabled()) return print_cache();
  const DiskCache::Usage before = cache.usage();
  cache.clear();
  if (const DiskCache::Usage left = cache.usage(); left.files > 0) {
    throw std::runtime_error(
        fmt::format("cannot remove {} from {}", size_of(left), cache.folder().string()));
  }
  fmt::print("Removed {} from {}\n", size_of(before), cache.folder().string());
}

}  // namespace tools
