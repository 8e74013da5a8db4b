#include "runtime/export/manifest.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <sstream>

#include "elements/fail.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/export/files.hpp"

namespace heddle::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* file_name = "manifest.txt";
constexpr int format = 1;

struct Toolchain {
  std::string_view target;
  /// What the script's argument names. Empty if only a driver can compile.
  std::string_view argument;
  std::string_view extension;
  std::string_view commands;
};

Toolchain toolchain_of(const Target& target) {
  if (target.dialect == Dialect::cuda) {
    return {"cuda", "ARCHITECTURE", "cubin",
            R"(nvcc -cubin -arch="$for" --fmad=false "$@" -o "$binary" "$text")"};
  }
  if (target.architecture != Architecture::fpga) return {"opencl", "", "", ""};
  if (target.fpga.vendor == FpgaVendor::intel) {
    return {"intel-fpga", "BOARD", "aocx", R"(aoc -board="$for" "$@" -o "$binary" "$text")"};
  }
  return {"amd-fpga", "PLATFORM", "xclbin",
          R"(for k in $(seq "$kernels"); do
    v++ -c -t hw --platform "$for" "$@" -k "${name}_$k" -o "$digest.$k.xo" "$text"
  done
  v++ -l -t hw --platform "$for" "$@" -o "$binary" "$digest".*.xo)"};
}

std::string script_for(const Target& target) {
  const Toolchain tools = toolchain_of(target);
  if (tools.argument.empty()) return "#!/bin/sh\nexec heddle compile \"$(dirname \"$0\")\"\n";
  return fmt::format(R"sh(#!/bin/sh
# Compiles each text that has no binary yet, and writes the receipt that Heddle checks it by.
set -eu
for=${{1:?usage: compile.sh {0} [COMPILER OPTIONS]}}
shift
cd "$(dirname "$0")"
tail -n +3 {1} | while read -r digest name kernels; do
  text=$digest{2} binary=$digest.{3}
  if [ -f "$binary" ] && [ -f "$digest.receipt" ]; then continue; fi
  echo "$text: $name, $kernels kernels"
  {{ {4}; }} </dev/null
  cksum "$text" "$binary" >"$digest.receipt"
done
)sh",
                     tools.argument, file_name, source_extension(target), tools.extension,
                     tools.commands);
}

class FolderLock {
 public:
  explicit FolderLock(const fs::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ >= 0) flock(descriptor_, LOCK_EX);
  }
  ~FolderLock() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace

Manifest::Entry entry_for(const std::string& source) {
  const std::size_t end = source.find("_1("), begin = source.rfind(' ', end) + 1;
  Manifest::Entry entry{source.substr(begin, end - begin), 1};
  while (source.find(fmt::format(" {}_{}(", entry.name, entry.kernels + 1)) != std::string::npos)
    ++entry.kernels;
  return entry;
}

Manifest Manifest::read(const fs::path& folder, const Target& target) {
  const std::string path = (folder / file_name).string();
  const auto text = read_export(path);
  if (!text)
    fail("cannot read {}: run the program with HEDDLE_EXPORT={} first", path, folder.string());
  std::istringstream words(*text);
  words.imbue(std::locale::classic());
  std::string heddle, kernels, label, exported_for;
  int version = 0;
  const auto damaged = [&] { fail("{} is damaged: export to an empty folder", path); };
  if (!(words >> heddle >> kernels >> version) || heddle != "heddle" || kernels != "kernels")
    damaged();
  if (version != format) {
    fail("{} has format {}, and this Heddle reads {}: export to an empty folder", path, version,
         format);
  }
  if (!(words >> label >> exported_for) || label != "target") damaged();
  if (const std::string_view own = toolchain_of(target).target; exported_for != own) {
    fail("{} is for another device: its target is {}, not {}. Export to another folder", path,
         exported_for, own);
  }
  Manifest manifest;
  for (std::string key; words >> key;) {
    Entry& entry = manifest.entries[key];
    if (!(words >> entry.name >> entry.kernels) ||
        key.find_first_not_of("0123456789abcdef") != std::string::npos)
      damaged();
  }
  return manifest;
}

void Manifest::add(const fs::path& folder, const std::string& source, const Target& target) {
  std::error_code ignored;  // the first write reports it
  fs::create_directories(folder, ignored);
  const FolderLock lock(folder);
  Manifest manifest = fs::exists(folder / file_name, ignored) ? read(folder, target) : Manifest{};
  manifest.entries[digest(source)] = entry_for(source);
  std::string text =
      fmt::format("heddle kernels {}\ntarget {}\n", format, toolchain_of(target).target);
  for (const auto& [key, entry] : manifest.entries)
    text += fmt::format("{} {} {}\n", key, entry.name, entry.kernels);
  write_export(folder / (digest(source) + source_extension(target)), source);
  write_export(folder / "compile.sh", script_for(target), true);
  write_export(folder / file_name, text);
}

}  // namespace heddle::detail
