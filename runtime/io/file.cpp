#include "runtime/io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace heddle::detail {

std::string last_error() { return std::generic_category().message(errno); }

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string result;
  for (const unsigned char c : text.substr(0, longest)) {
    result += c >= ' ' && c <= '~' ? std::string(1, char(c)) : fmt::format("\\x{:02x}", c);
  }
  return text.size() > longest ? result + "..." : result;
}

void refuse_start(std::string_view path, std::string_view format, std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, const char*>, 5> packers{
      {{"\x1f\x8b", "gzip"},
       {"BZh", "bzip2"},
       {"\3757zXZ", "xz"},
       {"\x28\xb5\x2f\xfd", "zstd"},
       {"PK\3\4", "zip"}}};
  for (const auto& [start, packer] : packers) {
    if (bytes.starts_with(start)) refuse(path, "it is compressed with {}: unpack it first", packer);
  }
  refuse(path, "it is no {} file: it starts with \"{}\"", format, excerpt(bytes));
}

InputFile::InputFile(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) refuse(path, "{}", last_error());
  if (S_ISDIR(status.st_mode)) refuse(path, "it is a folder");
  if (!S_ISREG(status.st_mode)) refuse(path, "it is a pipe or a device: save it as a file first");
  if (status.st_size == 0) refuse(path, "it is empty");
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse(path, "{}", last_error());
  size_ = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
  data_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const std::string error = last_error();
  close(descriptor);
  if (data_ == MAP_FAILED) refuse(path, "{}", error);
}

InputFile::~InputFile() { munmap(data_, size_); }

}  // namespace heddle::detail
