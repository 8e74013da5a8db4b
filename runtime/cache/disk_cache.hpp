// Built kernels, kept between processes. Any fault here only costs a build.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "runtime/cache/file_lock.hpp"

namespace heddle::detail {

class DiskCache {
 public:
  /// In HEDDLE_CACHE, unless that is `off`; without it, in the user's cache folder. Throws if
  /// HEDDLE_CACHE_MB is no number.
  DiskCache();

  bool is_enabled() const { return !folder_.empty(); }
  const std::filesystem::path& folder() const { return folder_; }
  std::int64_t limit_bytes() const { return limit_bytes_; }

  std::optional<std::string> find(const std::string& key) const;
  /// For the one process that builds that entry, if the cache is enabled.
  std::optional<FileLock> lock(const std::string& key) const;
  /// Makes room by removing the entries that were used longest ago.
  void insert(const std::string& key, const std::string& binary) const;

  struct Usage {
    std::int64_t files = 0;
    std::int64_t bytes = 0;
  };
  Usage usage() const;
  /// Removes this user's entries as far as it can, and no other file.
  void clear() const { shrink_to(-1); }

 private:
  std::filesystem::path path_of(const std::string& key) const;
  void shrink_to(std::int64_t bytes) const;

  std::filesystem::path folder_;
  std::int64_t limit_bytes_;
};

/// Sixteen hexadecimal digits that are the same in every process.
std::string digest(std::string_view text);

/// Others see the old file or the whole new one, never a part. Returns what went wrong, if
/// anything.
std::error_code replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace heddle::detail
