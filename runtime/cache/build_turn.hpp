// Lets threads that need one kernel at the same time get it one after another, so that the later
// ones find it in the cache.
#pragma once

#include <memory>
#include <mutex>
#include <string>

namespace heddle::detail {

struct BuildTurn {
  /// Never take a device's lock under it: a thread that waits here may hold that.
  std::mutex mutex;
  /// PoCL before 7 may abort if it is asked for the binary of a kernel that is running, as an
  /// earlier thread's may be by now.
  bool is_binary_taken = false;

  /// The same one throughout the process, for as long as anyone holds it.
  static std::shared_ptr<BuildTurn> of(const std::string& key);
};

}  // namespace heddle::detail
