// Notices a loop that builds a new kernel each time round.
#pragma once

#include <heddle/elements/operand.hpp>
#include <mutex>
#include <string>
#include <unordered_map>

namespace heddle::detail {

class BuildCounts {
 public:
  /// Warns, once for each place, when too many different kernels have come from there.
  void add(Where origin, const std::string& source);

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, int> counts_;
};

}  // namespace heddle::detail
