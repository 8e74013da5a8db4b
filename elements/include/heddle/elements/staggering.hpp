#pragma once

#include <cstdint>
#include <memory>

namespace heddle::detail {

struct DomainCells;

/// Where the cells of a field or an expression lie in a Domain. Without one, it has no place.
struct Staggering {
  std::shared_ptr<const DomainCells> domain;
  /// A bit for each axis along which they lie on the faces, and not at the centres.
  std::uint8_t shifted_axes = 0;

  explicit operator bool() const { return domain != nullptr; }
  bool is_on_faces(int axis) const { return (shifted_axes >> axis & 1) != 0; }
  /// Domains with the same axes count as one.
  bool operator==(const Staggering& other) const;
};

}  // namespace heddle::detail
