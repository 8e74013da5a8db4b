#include "io/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

namespace heddle::detail {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

/// Renaming onto a symbolic link would replace the link, not its file.
std::string followed(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string result;
  for (const unsigned char c : text.substr(0, longest)) {
    result += c >= ' ' && c <= '~' ? std::string(1, char(c)) : fmt::format("\\x{:02x}", c);
  }
  return text.size() > longest ? result + "..." : result;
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

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(followed(path_)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {  // a pipe or a device must not be replaced
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ >= 0);
    return;
  }
  static std::atomic<unsigned> files = 0;
  do {
    temporary_ = fmt::format("{}.{}-{}.partial", target_, getpid(), files++);
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0 && errno == ENOENT) cannot_write(path_, "its folder does not exist");
  check(descriptor_ >= 0);
  if (exists) fchmod(descriptor_, status.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) cannot_write(path_, "{}", last_error());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::sync() { check(temporary_.empty() || fsync(descriptor_) == 0); }

void OutputFile::commit() {
  check(close(std::exchange(descriptor_, -1)) == 0);
  check(temporary_.empty() || std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

const std::string& OutputFile::temporary() const {
  if (temporary_.empty()) cannot_write(path_, "it is a pipe or a device");
  return temporary_;
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace heddle::detail
