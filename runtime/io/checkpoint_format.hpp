// The root of a checkpoint has two integer attributes, and a dataset for each entry. HDF5 checks
// its own metadata, which holds the scalars. Other values are contiguous and have a CRC-32; format
// 1 had chunks with Fletcher's checksum, under an index with none.
#pragma once

#include <zlib.h>

#include "runtime/io/cells.hpp"
#include "runtime/io/file.hpp"

namespace heddle::detail::checkpoint {

inline constexpr std::int64_t format_version = 2;
inline constexpr const char *version_attribute = "heddle_checkpoint", *step_attribute = "step",
                            *checksum_attribute = "crc32";

/// In HDF5 a name is a path, so what would be a part of one is escaped as in a URL.
inline std::string dataset_name(std::string_view name) {
  std::string result;
  for (const char c : name) {
    const bool is_special = c == '/' || c == '%' || c == '\0' || name == ".";
    result += is_special ? fmt::format("%{:02X}", int{c}) : std::string(1, c);
  }
  return result;
}

struct Entry {
  std::string name;
  /// Such as "the field 'u'".
  std::string label;
  CellForm form;
  Dimensions extents;

  Dimensions shape() const { return array_shape(extents, form); }
  std::int64_t bytes() const { return count_of(extents) * cell_bytes(form); }
  bool lies_in_metadata() const { return shape().empty() || bytes() == 0; }
};

/// The share that some of an entry's bytes have in its CRC-32, which is the exclusive or of all.
class Checksum {
 public:
  /// In the order of the file.
  void add(std::int64_t offset, std::string_view bytes) {
    const auto* first = reinterpret_cast<const Bytef*>(bytes.data());
    const std::int64_t end = offset + std::ssize(bytes);
    if (!bytes.empty())
      sum_ = crc32_combine(sum_, crc32_z(0, first, bytes.size()), end - std::exchange(end_, end));
  }
  std::uint32_t share_of(const Entry& entry) const {
    return end_ < entry.bytes() ? crc32_combine(sum_, 0, entry.bytes() - end_) : sum_;
  }

 private:
  std::uint32_t sum_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace heddle::detail::checkpoint
