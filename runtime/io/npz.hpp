// NumPy's archives, through libzip. Without it, opening one throws.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace heddle::detail {

/// One NPY file in an archive. Only its start is unpacked at first, so that a wrong header is found
/// at once.
class ArchiveMember {
 public:
  virtual ~ArchiveMember() = default;
  /// All of it, with zeros in place of what has not been unpacked.
  virtual std::string_view bytes() const = 0;
  /// Unpacks the rest, and throws if the checksum differs.
  virtual void unpack() = 0;
};

/// `archive` must outlive the result. Without a name it must have one member. `path` is for errors.
std::unique_ptr<ArchiveMember> open_member(std::string_view archive, const std::string& name,
                                           const std::string& path);

}  // namespace heddle::detail
