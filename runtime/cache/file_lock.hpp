#pragma once

#include <string>

namespace heddle::detail {

/// Waits until no other process holds the lock of that path. The file exists only while it is held.
/// Nothing is locked on a file system without locks, or in a folder that cannot be written.
class FileLock {
 public:
  explicit FileLock(std::string path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace heddle::detail
