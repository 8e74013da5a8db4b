// Where a field's cells lie in device memory. It changes speed and size, never a result.
#pragma once

#include <array>
#include <cstdint>
#include <heddle/elements/operand.hpp>

namespace heddle {

enum class LayoutKind : std::uint8_t { automatic, dense, aligned, padded, strided, blocked };

namespace detail {
struct LayoutRequest {
  LayoutKind kind = LayoutKind::automatic;
  std::int64_t alignment_bytes = 0;
  std::int64_t ring = 0;
  std::int64_t block_size = 0;
  std::int64_t lanes = 1;
  std::array<std::int64_t, 3> pitches{};
  std::int64_t offset = 0;
};
}  // namespace detail

class Layout {
 public:
  /// Rows are rounded up to whole vectors where that adds at most an eighth.
  Layout() = default;

  /// No gaps, as `read()` gives the cells.
  static Layout dense() { return Layout({.kind = LayoutKind::dense}); }
  /// Each row starts at a multiple of `bytes`.
  static Layout aligned(std::int64_t bytes = 64) {
    return Layout({.kind = LayoutKind::aligned, .alignment_bytes = bytes});
  }
  /// Cell `ring` of each row, the first of the interior, lies at a multiple of `bytes`.
  static Layout padded(std::int64_t ring = 1, std::int64_t bytes = 64) {
    return Layout({.kind = LayoutKind::padded, .alignment_bytes = bytes, .ring = ring});
  }
  /// The distances from one row, plane and volume to the next, and the place of the first cell,
  /// all in cells. A pitch of 0 leaves no gap.
  static Layout strided(const std::array<std::int64_t, 3>& pitches, std::int64_t offset = 0) {
    return Layout({.kind = LayoutKind::strided, .pitches = pitches, .offset = offset});
  }
  /// Rows are cut into blocks of `size` cells, of which `2 * ring * lanes` are copies of
  /// neighbours. With several lanes a block's cells are interleaved, so that the neighbours of a
  /// vector of `lanes` cells are the vectors before and after it.
  static Layout blocked(std::int64_t size, std::int64_t ring = 1, std::int64_t lanes = 1) {
    return Layout({.kind = LayoutKind::blocked, .ring = ring, .block_size = size, .lanes = lanes});
  }

 private:
  friend detail::Inside;
  explicit Layout(const detail::LayoutRequest& request) : handle_(request) {}

  detail::LayoutRequest handle_;
};

/// The blocks of one row. A size includes the ring; an interior does not.
struct BlockInfo {
  std::int64_t count = 0;  // 0 unless the layout is blocked
  std::int64_t size = 0;
  std::int64_t interior = 0;
  std::int64_t last_size = 0;
  std::int64_t last_interior = 0;
  std::int64_t ring = 0;
  std::int64_t lanes = 1;

  bool operator==(const BlockInfo&) const = default;
};

/// What a `Layout` came to for one field. All figures count cells. Without blocks, the cell at
/// (x, y) is number `offset + x * strides[0] + y * strides[1]` of the buffer.
struct LayoutInfo {
  LayoutKind kind = LayoutKind::automatic;
  std::array<std::int64_t, 4> strides{};
  std::int64_t offset = 0;
  std::int64_t cells = 0;  // in the buffer, padding and rings included
  BlockInfo blocks;
};

}  // namespace heddle
