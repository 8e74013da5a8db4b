#include "runtime/cache/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <vector>

#include "elements/fail.hpp"
#include "runtime/device/environment.hpp"

namespace heddle::detail {
namespace {

namespace fs = std::filesystem;

// An entry is this line, the digest of the binary, the whole key, and then the binary.
constexpr std::string_view format_line = "heddle kernel cache 1\n";
constexpr std::size_t digest_length = 16;
constexpr std::string_view extension = ".heddle";
constexpr std::string_view temporary_suffix = ".XXXXXX";
/// A temporary file of this age was left by a process that was killed.
constexpr std::time_t abandoned_seconds = 3600;

fs::path chosen_folder() {
  if (const std::string chosen = environment("HEDDLE_CACHE"); !chosen.empty()) {
    return is_switched_off("HEDDLE_CACHE") ? fs::path() : fs::path(chosen);
  }
  if (const fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute())
    return base / "heddle";
  const fs::path home = environment("HOME");
  return home.empty() ? home : home / ".cache" / "heddle";
}

std::int64_t chosen_limit() {
  const std::string text = environment("HEDDLE_CACHE_MB");
  std::uint32_t megabytes = 1024;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, megabytes);
  if (!text.empty() && (parsed.ec != std::errc() || parsed.ptr != end))
    fail("HEDDLE_CACHE_MB is \"{}\", but must be a whole number of mebibytes", text);
  return std::int64_t{megabytes} << 20;
}

bool is_own_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid();
}

/// A binary is code that this process will run, so nobody else may have written it. The file is
/// judged after it is opened, when it can no longer be replaced.
std::string read_entry(const fs::path& path, std::int64_t max_bytes) {
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return "";
  const std::unique_ptr<const int, void (*)(const int*)> owner(
      &file, [](const int* open) { close(*open); });
  struct stat status {};
  if (fstat(file, &status) != 0 || !is_own_file(status) ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0 || status.st_size > max_bytes) {
    return "";
  }
  std::string contents(static_cast<std::size_t>(status.st_size), '\0');
  if (read(file, contents.data(), contents.size()) != status.st_size) return "";
  futimens(file, nullptr);  // the time of its last use
  return contents;
}

struct CacheFile {
  fs::path path;
  std::int64_t bytes = 0;
  std::pair<std::time_t, long> used_at;
  bool is_temporary = false;
};

/// The folder may be one that holds other things too.
std::vector<CacheFile> files_in(const fs::path& folder) {
  constexpr std::size_t entry_length = digest_length + extension.size();
  std::vector<CacheFile> files;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    const std::string name = each->path().filename();
    const bool is_temporary = name.size() == entry_length + temporary_suffix.size();
    struct stat status {};
    if ((name.size() == entry_length || is_temporary) &&
        name.find_first_not_of("0123456789abcdef") == digest_length &&
        name.compare(digest_length, extension.size(), extension) == 0 &&
        lstat(each->path().c_str(), &status) == 0 && is_own_file(status)) {
      files.push_back({each->path(),
                       status.st_size,
                       {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       is_temporary});
    }
  }
  return files;
}

void make_private_folder(const fs::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno != ENOENT || !folder.has_parent_path()) return;
  make_private_folder(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
}

}  // namespace

std::string digest(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

std::error_code replace_file(const fs::path& path, std::string_view contents) {
  std::string temporary = path.string() + std::string(temporary_suffix);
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

DiskCache::DiskCache() : folder_(chosen_folder()), limit_bytes_(chosen_limit()) {}

fs::path DiskCache::path_of(const std::string& key) const {
  return folder_ / (digest(key) + std::string(extension));
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!is_enabled()) return std::nullopt;
  const std::string entry = read_entry(path_of(key), limit_bytes_);
  const std::size_t header = format_line.size() + digest_length + key.size();
  if (entry.size() <= header) return std::nullopt;
  std::string binary = entry.substr(header);
  if (!entry.starts_with(std::string(format_line) + digest(binary) + key)) return std::nullopt;
  return binary;
}

std::optional<FileLock> DiskCache::lock(const std::string& key) const {
  if (!is_enabled()) return std::nullopt;
  make_private_folder(folder_);
  return std::make_optional<FileLock>(path_of(key).string() + ".lock");
}

void DiskCache::insert(const std::string& key, const std::string& binary) const {
  if (!is_enabled() || binary.empty()) return;
  const std::string entry = std::string(format_line) + digest(binary) + key + binary;
  if (std::ssize(entry) > limit_bytes_) return;
  make_private_folder(folder_);
  shrink_to(limit_bytes_ - std::ssize(entry));
  replace_file(path_of(key), entry);
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const CacheFile& file : files_in(folder_))
    usage = {usage.files + 1, usage.bytes + file.bytes};
  return usage;
}

void DiskCache::shrink_to(std::int64_t bytes) const {
  std::vector<CacheFile> files = files_in(folder_);
  std::ranges::sort(files, std::greater{}, &CacheFile::used_at);
  const std::time_t now = std::time(nullptr);
  for (const CacheFile& file : files) {
    const bool is_abandoned = file.is_temporary && now - file.used_at.first > abandoned_seconds;
    if (!is_abandoned) bytes -= file.bytes;
    if (is_abandoned || bytes < 0) unlink(file.path.c_str());
  }
}

}  // namespace heddle::detail
