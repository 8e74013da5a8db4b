// Built kernels, kept between processes. Any fault here only costs a build.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace heddle::detail {

class DiskCache {
 public:
  /// In HEDDLE_CACHE, unless that is `off`; without it, in the user's cache folder.
  DiskCache();

  bool is_enabled() const { return !folder_.empty(); }
  std::optional<std::string> find(const std::string& key) const;
  void insert(const std::string& key, const std::string& binary) const;

 private:
  std::filesystem::path folder_;
};

/// Sixteen hexadecimal digits that are the same in every process.
std::string digest(std::string_view text);

/// Others see the old file or the whole new one, never a part. Returns what went wrong, if
/// anything.
std::error_code replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace heddle::detail
