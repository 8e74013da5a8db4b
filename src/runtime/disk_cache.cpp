#include "runtime/disk_cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/environment.hpp"

namespace heddle::detail {
namespace {

namespace fs = std::filesystem;

// An entry is this line, the digest of the binary, the whole key, and then the binary.
constexpr std::string_view format_line = "heddle kernel cache 1\n";
constexpr std::size_t digest_length = 16;

fs::path chosen_folder() {
  if (const std::string chosen = environment("HEDDLE_CACHE"); !chosen.empty()) {
    return chosen == "off" ? fs::path() : fs::path(chosen);
  }
  if (const fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute())
    return base / "heddle";
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "heddle";
}

/// A binary is code that this process will run, so nobody else may have written it.
bool is_own(const fs::path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & S_IWOTH) == 0;
}

}  // namespace

std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::error_code replace_file(const fs::path& path, std::string_view contents) {
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) return {errno, std::generic_category()};
  while (!contents.empty()) {
    const ssize_t written = write(file, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) break;
    contents.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
  }
  if (close(file) == 0 && contents.empty() && std::rename(temporary.c_str(), path.c_str()) == 0) {
    return {};
  }
  const std::error_code error(errno, std::generic_category());
  unlink(temporary.c_str());
  return error;
}

DiskCache::DiskCache() : folder_(chosen_folder()) {}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  const fs::path path = folder_ / digest(key);
  if (!is_enabled() || !is_own(path)) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = std::move(contents).str();
  const std::size_t header = format_line.size() + digest_length + key.size();
  if (entry.size() <= header) return std::nullopt;
  std::string binary = entry.substr(header);
  if (!entry.starts_with(std::string(format_line) + digest(binary) + key)) return std::nullopt;
  return binary;
}

void DiskCache::insert(const std::string& key, const std::string& binary) const {
  if (!is_enabled() || binary.empty()) return;
  std::error_code ignored;
  if (fs::create_directories(folder_, ignored))
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  replace_file(folder_ / digest(key), std::string(format_line) + digest(binary) + key + binary);
}

}  // namespace heddle::detail
