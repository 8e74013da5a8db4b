#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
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
    is_regular_ = false;
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    check(descriptor_ >= 0);
    return;
  }
  remove_abandoned_files(target_);
  descriptor_ = open_partial_file(target_, temporary_);
  if (descriptor_ < 0 && errno == ENOENT) cannot_write(path_, "its folder does not exist");
  check(descriptor_ >= 0);
  if (!exists) return;
  old_mode_ = status.st_mode & 0777;
  fchmod(descriptor_, *old_mode_ | S_IWUSR);  // so that it can be joined
}

OutputFile::OutputFile(std::string path, const std::string& shared_name)
    : path_(std::move(path)), descriptor_(open(shared_name.c_str(), O_WRONLY | O_CLOEXEC)) {
  if (descriptor_ < 0 && errno == ENOENT)
    cannot_write(path_, "{} is not seen from here, but all ranks need one file system",
                 shared_name);
  check(descriptor_ >= 0);
}

// A client of NFS that writes beyond the end would fill the rest of the page with zeros.
std::string OutputFile::share(std::int64_t size) {
  if (!is_regular_) return "";
  check(ftruncate(descriptor_, size) == 0);
  return std::filesystem::absolute(temporary_);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) cannot_write(path_, "{}", errno == ESPIPE ? "it is a pipe" : last_error());
}

void OutputFile::write(std::string_view bytes) {
  position_ += std::ssize(bytes);
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    check(written >= 0 || errno == EINTR);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void OutputFile::write_at(std::int64_t offset, std::string_view bytes) {
  if (std::exchange(position_, offset) != offset) check(lseek(descriptor_, offset, SEEK_SET) >= 0);
  write(bytes);
}

void OutputFile::sync() { check(!is_regular_ || fsync(descriptor_) == 0); }

void OutputFile::commit() {
  if (old_mode_) fchmod(descriptor_, *old_mode_);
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
