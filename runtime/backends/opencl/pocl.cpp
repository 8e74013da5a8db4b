#include "runtime/backends/opencl/pocl.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>

#include "runtime/device/environment.hpp"

namespace heddle::detail::pocl {
namespace {

namespace fs = std::filesystem;

/// PoCL reads these variables once, as it starts.
const fs::path& cache_folder() {
  static const auto* const folder = new fs::path([]() -> fs::path {
    if (const std::string own = environment("POCL_CACHE_DIR"); !own.empty()) return own;
    const fs::path last = environment("POCL_KERNEL_CACHE") == "0" ? "pocl/uncached" : "pocl/kcache";
    if (const fs::path base = environment("XDG_CACHE_HOME"); !base.empty()) return base / last;
    const char* home = std::getenv("HOME");
    return (home != nullptr ? fs::path(std::string(home) + "/.cache") : fs::path("/tmp")) / last;
  }());
  return *folder;
}

/// Only a real file meets rights and quotas too.
std::error_code try_to_store(const fs::path& folder, std::size_t bytes) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return error;
  std::string path = folder / "heddle-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return {errno, std::generic_category()};
  unlink(path.c_str());
  int status = EINTR;
  while (status == EINTR) status = posix_fallocate(file, 0, static_cast<off_t>(bytes));
  close(file);
  return {status == EOPNOTSUPP ? 0 : status, std::generic_category()};
}

}  // namespace

std::string disk_problem(std::size_t program_bytes) {
  // The preprocessed headers, and several forms of the program.
  const std::size_t bytes = (std::size_t{2} << 20) + 16 * program_bytes;
  const std::size_t files = 64 + program_bytes / 256;
  std::error_code error = try_to_store(cache_folder(), bytes);
  struct statvfs disk {};
  statvfs(cache_folder().c_str(), &disk);
  if (!error && disk.f_files > 0 && disk.f_favail < files)
    error = std::make_error_code(std::errc::no_space_on_device);
  std::string cause;
  if (error) {
    cause = fmt::format("is full or cannot be written ({})", error.message());
  } else if ((disk.f_flag & ST_NOEXEC) != 0) {
    cause = "is mounted with noexec";
  } else {
    return "";
  }
  return fmt::format(
      "PoCL cannot build kernels, because the disk under its cache folder {} {}: make room there, "
      "or set POCL_CACHE_DIR to a folder on another disk",
      cache_folder().string(), cause);
}

std::string map_problem() {
  std::int64_t limit = 0, maps = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> limit;
  std::ifstream listing("/proc/self/maps");
  while (listing.ignore(std::numeric_limits<std::streamsize>::max(), '\n').good()) ++maps;
  // The rest is for kernels that are built and have yet to run, and for saving the user's work.
  if (limit == 0 || maps < limit - std::min<std::int64_t>(limit / 16, 4096)) return "";
  return fmt::format(
      "PoCL cannot load another kernel: this process has {} of the {} memory maps that "
      "vm.max_map_count allows, and PoCL may keep some for every kernel that it has run. Make a "
      "Program once and hold what changes in a Scalar, or raise that limit",
      maps, limit);
}

bool lacks_bitcode(std::string_view binary) {
  // In format 9, after the mark and the device: the version; and later the count of files, and
  // after a hash their bytes.
  const auto word = [&](std::size_t at) {
    std::uint32_t value = 0;
    std::memcpy(&value, &binary[at], sizeof value);
    return value;
  };
  return binary.starts_with("poclbin") && binary.size() > 84 && word(16) == 9 && word(32) > 0 &&
         word(77) == 0;
}

}  // namespace heddle::detail::pocl
