#pragma once

#include "runtime/distributed/boxes.hpp"
#include "runtime/io/checkpoint_format.hpp"

namespace heddle::detail::checkpoint {

struct Request {
  Entry entry;
  /// The cells that are wanted.
  Box box;
};

struct Contents {
  std::int64_t step = 0;
  /// For each request, packed.
  std::vector<std::string> cells;
};

/// A checksum covers a whole entry, so of several ranks one `verifies` for all.
Contents read_file(const std::string& path, const std::vector<Request>& requests, bool verifies);

}  // namespace heddle::detail::checkpoint
