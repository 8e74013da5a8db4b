#include "elements/addressing.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t widest_vector = 16, max_alignment_bytes = 4096;

bool is_power_of_two_up_to(std::int64_t value, std::int64_t limit) {
  return value >= 1 && value <= limit && std::has_single_bit(static_cast<std::uint64_t>(value));
}

std::int64_t thrifty_pitch(const Shape& shape) {
  for (std::int64_t multiple = widest_vector; shape.rank > 1 && multiple > 1; multiple /= 2) {
    const std::int64_t pitch = round_up(shape[0], multiple);
    if (8 * (pitch - shape[0]) <= shape[0]) return pitch;
  }
  return shape[0];
}

BlockInfo blocks_of(std::int64_t extent, const LayoutRequest& request, Where where) {
  const std::int64_t size = request.block_size, lanes = request.lanes;
  if (!is_power_of_two_up_to(lanes, widest_vector)) {
    fail(where, "a blocked layout has 1, 2, 4, 8 or 16 lanes, not {}", lanes);
  }
  const std::int64_t rings = 2 * request.ring * lanes;
  if (size <= rings) {
    fail(where, "a block of {} cells is no larger than its ring, which takes 2 x {} x {} = {}",
         size, request.ring, lanes, rings);
  }
  if (size % lanes != 0) {
    fail(where, "a block of {} cells does not divide into {} lanes", size, lanes);
  }
  BlockInfo blocks{.size = size, .interior = size - rings, .ring = request.ring, .lanes = lanes};
  blocks.count = std::max<std::int64_t>(ceil_div(extent, blocks.interior), 1);
  blocks.last_interior = extent - (blocks.count - 1) * blocks.interior;
  blocks.last_size = round_up(blocks.last_interior, lanes) + rings;
  return blocks;
}

void check_figures(const LayoutRequest& request, Where where) {
  const auto [rows, planes, volumes] = request.pitches;
  for (const std::int64_t figure :
       {request.ring, request.block_size, request.offset, rows, planes, volumes}) {
    if (figure < 0 || figure > max_field_bytes) {
      fail(where, "a layout's figures lie between 0 and {}, unlike {}", max_field_bytes, figure);
    }
  }
  const bool aligns = request.kind == LayoutKind::aligned || request.kind == LayoutKind::padded;
  if (aligns && !is_power_of_two_up_to(request.alignment_bytes, max_alignment_bytes)) {
    fail(where, "a layout aligns to a power of two up to {} bytes, not to {}", max_alignment_bytes,
         request.alignment_bytes);
  }
}

/// Sets what belongs to one row, and returns the cells that it takes.
std::int64_t address_row(Addressing& addressing, const Shape& shape, std::int64_t cell_bytes,
                         const LayoutRequest& request, Where where) {
  switch (request.kind) {
    case LayoutKind::automatic: return thrifty_pitch(shape);
    case LayoutKind::aligned:
    case LayoutKind::padded: {
      const std::int64_t unit =
          request.alignment_bytes / std::gcd(request.alignment_bytes, cell_bytes);
      addressing.offset = floor_mod(-request.ring, unit);
      return round_up(addressing.offset + shape[0], unit);
    }
    case LayoutKind::blocked: {
      const BlockInfo& blocks = addressing.blocks = blocks_of(shape[0], request, where);
      if (blocks.count - 1 > max_field_bytes / blocks.size) return max_field_bytes + 1;
      return round_up((blocks.count - 1) * blocks.size + blocks.last_size, widest_vector);
    }
    default: addressing.offset = request.offset; return shape[0];
  }
}

int widest_aligned(const Addressing& addressing, const Shape& shape, std::int64_t buffer_cells) {
  const auto suits = [&](std::int64_t width) {
    const std::int64_t taken = round_up(addressing.offset % width + shape[0], width);
    for (int axis = 1; axis < shape.rank; ++axis) {
      if (addressing.strides[axis] % width != 0 || addressing.strides[axis] < taken) return false;
    }
    return round_up(addressing.cells, width) <= buffer_cells;
  };
  int width = widest_vector;
  while (width > 1 && !suits(width)) width /= 2;
  return width;
}

}  // namespace

bool Addressing::matches(const Addressing& other) const {
  const auto figures = [](const Addressing& a) {
    return std::tie(a.strides, a.offset, a.cells, a.blocks, a.base_alignment, a.aligned_width);
  };
  return figures(*this) == figures(other);
}

Addressing address_cells(const Shape& shape, std::int64_t cell_bytes, const LayoutRequest& request,
                         Where where) {
  check_figures(request, where);
  Addressing addressing;
  addressing.kind = request.kind;
  addressing.strides[0] = 1;
  const auto check_size = [&](std::int64_t cells, std::int64_t times) {
    if (cells > max_field_bytes / cell_bytes / std::max<std::int64_t>(times, 1)) {
      fail(where, "a field of {} is too large in this layout: it needs more than {} bytes",
           describe(shape), max_field_bytes);
    }
  };
  std::int64_t cells = address_row(addressing, shape, cell_bytes, request, where);
  check_size(cells, 1);
  std::int64_t gapless = cells;
  for (int axis = 1; axis < max_rank; ++axis) {
    const std::int64_t asked = axis < shape.rank ? request.pitches[axis - 1] : 0;
    if (asked != 0 && asked < cells) {
      fail(where, "a field of {} needs a pitch of at least {} cells along axis {}, not {}",
           describe(shape), cells, axis, asked);
    }
    const std::int64_t pitch = addressing.strides[axis] = asked != 0 ? asked : gapless;
    check_size(pitch, shape[axis]);
    gapless = pitch * shape[axis];
    // A simulator's buffer may end with its last cell.
    cells = shape[axis] == 0 ? 0 : pitch * (shape[axis] - 1) + cells;
  }
  addressing.cells = cells + request.offset;
  addressing.aligned_width =
      widest_aligned(addressing, shape, round_up(addressing.cells, widest_vector));
  return addressing;
}

void fit_to_buffer(Addressing& addressing, const Shape& shape, std::int64_t cell_bytes,
                   std::int64_t bytes, std::int64_t base_alignment) {
  addressing.base_alignment = std::min(base_alignment, buffer_alignment);
  addressing.aligned_width = widest_aligned(addressing, shape, bytes / cell_bytes);
  while (addressing.aligned_width > 1 &&
         addressing.aligned_width * cell_bytes > addressing.base_alignment) {
    addressing.aligned_width /= 2;
  }
}

}  // namespace heddle::detail
