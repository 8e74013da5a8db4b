#pragma once

#include "runtime/distributed/boxes.hpp"
#include "runtime/io/checkpoint_format.hpp"

namespace heddle::detail::checkpoint {

struct Request {
  Entry entry;
  /// The cells that are wanted.
  Box box;
};

struct Part {
  std::string cells;  // packed
  /// A dataset that another program made has no checksum.
  std::optional<std::int64_t> saved_sum;
  std::uint32_t share_of_sum = 0;
};

struct Contents {
  std::int64_t step = 0;
  std::vector<Part> parts;  // one for each request
};

/// The caller compares the checksums, since one covers the boxes of all ranks.
Contents read_file(const std::string& path, const std::vector<Request>& requests);

}  // namespace heddle::detail::checkpoint
