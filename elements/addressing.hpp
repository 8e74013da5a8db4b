#pragma once

#include <heddle/elements/layout.hpp>

#include "elements/shape.hpp"

namespace heddle::detail {

/// The library's buffers start and end at a multiple of this: the size of the widest vector.
inline constexpr std::int64_t buffer_alignment = 128;
/// Keeps every product of extents, strides and sizes far from overflow.
inline constexpr std::int64_t max_field_bytes = std::int64_t{1} << 52;

/// Where a grid's cells lie in its buffer.
struct Addressing : LayoutInfo {
  /// The buffer starts at a multiple of this many bytes.
  std::int64_t base_alignment = buffer_alignment;
  /// Up to this width, each row lies in aligned vectors that are inside the buffer and that no
  /// other row has a cell in. What they hold beyond the row means nothing.
  int aligned_width = 1;

  bool is_blocked() const { return blocks.count > 0; }
  /// Whether a buffer of one serves the other.
  bool matches(const Addressing& other) const;
};

/// Throws if the request is impossible for this shape.
Addressing address_cells(const Shape& shape, std::int64_t cell_bytes,
                         const LayoutRequest& request = {}, Where where = {});

/// For a buffer of `bytes` that the library did not allocate.
void fit_to_buffer(Addressing& addressing, const Shape& shape, std::int64_t cell_bytes,
                   std::int64_t bytes, std::int64_t base_alignment);

}  // namespace heddle::detail
