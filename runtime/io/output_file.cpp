#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "runtime/io/file.hpp"
#include "runtime/io/partial_files.hpp"

namespace heddle::detail {
namespace {

/// Renaming onto a symbolic link would replace the link, not its file.
std::string followed(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(followed(path_)) {
  struct stat status {};
  const bool exists = stat(path_.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {  // a pipe or a device must not be replaced
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ >= 0);
    return;
  }
  remove_abandoned_files(target_);
  descriptor_ = open_partial_file(target_, temporary_);
  if (descriptor_ < 0 && errno == ENOENT) cannot_write(path_, "its folder does not exist");
  check(descriptor_ >= 0);
  if (exists) fchmod(descriptor_, status.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) cannot_write(path_, "{}", errno == ESPIPE ? "it is a pipe" : last_error());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::write_at(std::int64_t offset, std::string_view bytes) {
  check(lseek(descriptor_, offset, SEEK_SET) >= 0);
  write(bytes);
}

void OutputFile::sync() { check(temporary_.empty() || fsync(descriptor_) == 0); }

void OutputFile::commit() {
  // Closing reports a failed write to a server. The copy keeps the lock until the file is renamed.
  const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  check(close(std::exchange(descriptor_, copy)) == 0);
  check(temporary_.empty() || std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  close(std::exchange(descriptor_, -1));
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace heddle::detail
