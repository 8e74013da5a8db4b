#include "runtime/export/files.hpp"

#include <fstream>
#include <sstream>

#include "elements/fail.hpp"
#include "runtime/cache/disk_cache.hpp"

namespace heddle::detail {

namespace fs = std::filesystem;

void write_export(const fs::path& path, std::string_view contents, bool is_script) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (!error) error = replace_file(path, contents);
  if (error) fail("cannot write {}: {}", path.string(), error.message());
  using fs::perms;
  const perms runnable = perms::owner_exec | perms::group_exec | perms::others_exec;
  fs::permissions(path,
                  perms::group_read | perms::others_read | (is_script ? runnable : perms::none),
                  fs::perm_options::add, error);
}

std::optional<std::string> read_export(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

}  // namespace heddle::detail
