#include "runtime/cache/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace heddle::detail {

FileLock::FileLock(std::string path) : path_(std::move(path)) {
  while (true) {
    descriptor_ =
        open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (descriptor_ < 0) return;
    while (flock(descriptor_, LOCK_EX) != 0) {
      if (errno != EINTR) return;
    }
    // The last holder may have removed this file, and another process made a new one.
    struct stat held {};
    struct stat named {};
    if (fstat(descriptor_, &held) == 0 && stat(path_.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino)
      return;
    close(descriptor_);
  }
}

FileLock::~FileLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  flock(descriptor_, LOCK_UN);  // a forked child may have a copy of the descriptor
  close(descriptor_);
}

}  // namespace heddle::detail
