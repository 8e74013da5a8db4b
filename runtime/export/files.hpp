#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace heddle::detail {

/// Makes the folder if need be. Others see the old file or the whole new one.
void write_export(const std::filesystem::path& path, std::string_view contents,
                  bool is_script = false);
/// Nothing if it cannot be read.
std::optional<std::string> read_export(const std::filesystem::path& path);

}  // namespace heddle::detail
