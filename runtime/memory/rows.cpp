#include "runtime/memory/rows.hpp"

#include <limits>
#include <utility>

#include "elements/view_bytes.hpp"

namespace heddle::detail {
namespace {

/// None if it takes more than `max_pieces`.
std::vector<Rows> rows_of(const View& view, std::int64_t max_pieces) {
  const ViewBytes in_buffer(view);
  const Coordinates& strides = in_buffer.strides;
  Rows first{in_buffer.first, view.element_bytes(), 1, 0};
  int axis = 0;
  const auto merges = [&](std::int64_t stride) {
    return axis < max_rank && (view.shape[axis] == 1 || strides[axis] == stride);
  };
  for (; merges(first.length); ++axis) first.length *= view.shape[axis];
  if (axis == max_rank) return {first};
  first.pitch = strides[axis];
  if (first.pitch < first.length) return {};
  for (; merges(first.pitch * first.rows); ++axis) first.rows *= view.shape[axis];

  std::vector<Rows> pieces{first};
  for (; axis < max_rank; ++axis) {
    const std::vector<Rows> layer = std::exchange(pieces, {});
    if (std::ssize(layer) * view.shape[axis] > max_pieces) return {};
    for (std::int64_t i = 0; i < view.shape[axis]; ++i) {
      for (Rows piece : layer) {
        piece.offset += i * strides[axis];
        pieces.push_back(piece);
      }
    }
  }
  return pieces;
}

/// Drivers take a rectangle whose rows do not pass a multiple of the pitch.
bool is_rectangle(const Rows& rows) {
  return rows.rows == 1 || rows.offset % rows.pitch + rows.length <= rows.pitch;
}

/// They also want room for the whole pitch of the last row, which a buffer may not have.
void split_last_row(std::vector<Rows>& pieces, std::int64_t buffer_bytes) {
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    Rows& rows = pieces[i];
    if (rows.rows == 1 || rows.offset + rows.rows * rows.pitch <= buffer_bytes) continue;
    const Rows last{rows.offset + --rows.rows * rows.pitch, rows.length};
    pieces.insert(pieces.begin() + static_cast<std::ptrdiff_t>(++i), last);
  }
}

}  // namespace

std::vector<Rows> rows_to_transfer(const View& view) {
  constexpr std::int64_t max_pieces = 8;
  if (view.grid->layout.is_blocked()) return {};
  std::vector<Rows> pieces = rows_of(view, max_pieces);
  for (const Rows& rows : pieces) {
    // Drivers copy row by row, which is slow for single elements.
    if (!is_rectangle(rows) || (rows.rows > 1 && rows.length == view.element_bytes())) return {};
  }
  split_last_row(pieces, view.grid->bytes());
  return pieces;
}

std::vector<Rows> rows_of_grid(const GridRef& grid) {
  if (grid->shape.cells() == 0) return {};
  std::vector<Rows> pieces;
  for (const Rows& rows : rows_of(*whole_view(grid, Type::u8), std::numeric_limits<int>::max())) {
    if (is_rectangle(rows)) {
      pieces.push_back(rows);
      continue;
    }
    const std::int64_t head = rows.pitch - rows.offset % rows.pitch;
    pieces.push_back({rows.offset, head, rows.rows, rows.pitch});
    pieces.push_back({rows.offset + head, rows.length - head, rows.rows, rows.pitch});
  }
  split_last_row(pieces, grid->bytes());
  return pieces;
}

}  // namespace heddle::detail
