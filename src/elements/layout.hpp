#pragma once

#include "elements/shape.hpp"

namespace heddle::detail {

/// Every buffer starts at a multiple of this many bytes: the size of the widest vector.
inline constexpr std::int64_t buffer_alignment = 128;

/// Where a grid's cells lie in its buffer. All figures count cells.
struct Layout {
  Coordinates strides{};
  std::int64_t offset = 0;  // of the first cell
  std::int64_t cells = 0;   // in the buffer, padding included
  /// Each row may be read up to here, though what lies beyond its end means nothing.
  std::int64_t row_capacity = 0;

  bool operator==(const Layout&) const = default;
};

/// Dense, but with each row rounded up so that vectors are aligned, where that wastes little.
Layout default_layout(const Shape& shape);

}  // namespace heddle::detail
