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

/// That of earlier bytes, whose checksum was `sum`, and then these.
inline std::uint32_t checksum(std::uint32_t sum, std::string_view bytes) {
  return crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

struct Entry {
  std::string name;
  /// Such as "the field 'u'".
  std::string label;
  CellForm form;
  Dimensions extents;

  Dimensions shape() const { return array_shape(extents, form); }
};

}  // namespace heddle::detail::checkpoint
