#include "runtime/sparse/slices.hpp"

#include <algorithm>
#include <limits>

#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/algorithms/warps.hpp"

namespace heddle::detail {
namespace {

/// No item then keeps the others waiting, and a long row is summed as accurately as by a tree.
constexpr std::int64_t longest_piece = 64;
/// Pieces are sorted by length only among so many, which read nearby cells of the vector.
constexpr std::int64_t sorted_window = 1024;

/// The entries `first`, `first + stride` and so on.
struct Piece {
  std::int64_t first;
  std::int32_t stride, length, target;
};
using Pieces = std::vector<Piece>;

/// A row as consecutive entries.
struct WholeRow {
  std::int32_t target;
  std::int64_t first, length;
};

template <class T>
struct Entry {
  std::int32_t column;
  T value;
};

template <class T>
ViewRef uploaded(const Device& device, const std::vector<T>& cells, Where where) {
  const std::int64_t count = std::ssize(cells);
  ViewRef array = make_field(device, cell_type_of<T>, {&count, 1}, {}, where);
  write_cells(array, cells.data(), count, where);
  return array;
}

std::vector<std::int64_t> starts_of_slices(const Pieces& pieces, std::int64_t height) {
  std::vector<std::int64_t> starts{0};
  for (std::int64_t i = 0; i < std::ssize(pieces); i += height) {
    const auto slice = std::span(pieces).subspan(i, std::min(height, std::ssize(pieces) - i));
    starts.push_back(starts.back() + height * std::ranges::max(slice, {}, &Piece::length).length);
  }
  return starts;
}

/// Only if that saves more padding than the list of targets costs.
void sort_to_save_padding(Pieces& pieces, std::int64_t height) {
  const auto padded_size = [&](const Pieces& all) { return starts_of_slices(all, height).back(); };
  Pieces sorted = pieces;
  for (std::int64_t i = 0; i < std::ssize(sorted); i += sorted_window) {
    const auto window =
        std::span(sorted).subspan(i, std::min(sorted_window, std::ssize(sorted) - i));
    std::ranges::stable_sort(window, std::greater{}, &Piece::length);
  }
  if (padded_size(sorted) + std::ssize(pieces) < padded_size(pieces)) pieces = std::move(sorted);
}

template <class T>
class Slicer {
 public:
  Slicer(const Device& device, const CsrMatrix& matrix, Where where)
      : device_(device), matrix_(matrix), where_(where) {}

  StoredMatrix run() && {
    stored_.rows = matrix_.rows;
    stored_.columns = matrix_.columns;
    stored_.height = algorithms::prefers_tiles(device_) ? algorithms::warp_size : 1;
    store_diagonal();
    if (matrix_.values.empty()) return std::move(stored_);
    add_level(
        matrix_.rows, [&](std::int64_t i) { return row(i); },
        [&](std::int64_t k) { return entry(k); });
    while (!unfinished_.empty()) {
      const std::vector<WholeRow> rows = std::exchange(unfinished_, {});
      add_level(
          std::ssize(rows), [&](std::int64_t i) { return rows[i]; },
          [](std::int64_t k) {
            return Entry<T>{static_cast<std::int32_t>(k), 1};
          });
    }
    return std::move(stored_);
  }

 private:
  WholeRow row(std::int64_t i) const {
    const std::int64_t first = matrix_.row_starts.at(i);
    return {static_cast<std::int32_t>(i), first, matrix_.row_starts.at(i + 1) - first};
  }

  Entry<T> entry(std::int64_t k) const {
    return {static_cast<std::int32_t>(matrix_.column_indices.at(k)),
            reinterpret_cast<const T*>(matrix_.values.data())[k]};
  }

  void store_diagonal() {
    std::vector<T> diagonal(matrix_.rows);
    for (std::int64_t i = 0; i < matrix_.rows; ++i) {
      const WholeRow own = row(i);
      for (std::int64_t k = own.first; k < own.first + own.length; ++k) {
        if (const auto [column, value] = entry(k); column == i) diagonal[i] += value;
      }
    }
    stored_.diagonal = uploaded(device_, diagonal, where_);
  }

  /// The parts come first, since they take longest. Those of one row take its entries in turn.
  Pieces cut(std::int64_t count, Callback<WholeRow(std::int64_t)> row_at) {
    Pieces parts, whole;
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [target, first, length] = row_at(i);
      const auto cuts = static_cast<std::int32_t>(ceil_div(length, longest_piece));
      if (cuts <= 1) {
        whole.push_back({first, 1, static_cast<std::int32_t>(length), target});
        continue;
      }
      unfinished_.push_back({target, stored_.partial_sums, cuts});
      for (std::int32_t k = 0; k < cuts; ++k) {
        parts.push_back({first + k, cuts, static_cast<std::int32_t>(ceil_div(length - k, cuts)),
                         static_cast<std::int32_t>(-1 - stored_.partial_sums++)});
      }
    }
    parts.insert(parts.end(), whole.begin(), whole.end());
    return parts;
  }

  void add_level(std::int64_t rows, Callback<WholeRow(std::int64_t)> row_at,
                 Callback<Entry<T>(std::int64_t)> entry_at) {
    const std::int64_t height = stored_.height;
    Pieces pieces = cut(rows, row_at);
    if (height > 1) sort_to_save_padding(pieces, height);
    const std::vector<std::int64_t> starts = starts_of_slices(pieces, height);
    std::vector<std::int32_t> columns(starts.back(), padding_column), targets;
    std::vector<T> values(starts.back());
    bool is_in_order = true;
    for (std::int64_t i = 0; i < std::ssize(pieces); ++i) {
      const Piece& piece = pieces[i];
      targets.push_back(piece.target);
      is_in_order = is_in_order && piece.target == i;
      for (std::int64_t k = 0; k < piece.length; ++k) {
        const std::int64_t place = starts[i / height] + i % height + k * height;
        const auto [column, value] = entry_at(piece.first + k * piece.stride);
        columns[place] = column;
        values[place] = value;
      }
    }
    stored_.levels.push_back(
        {.pieces = std::ssize(pieces),
         .mean_width = ceil_div(starts.back(), height * (std::ssize(starts) - 1)),
         .slice_starts = uploaded_starts(starts),
         .columns = uploaded(device_, columns, where_),
         .values = uploaded(device_, values, where_),
         .targets = is_in_order ? nullptr : uploaded(device_, targets, where_),
         .has_parts = !unfinished_.empty()});
  }

  /// In 32 bits if those leave room for a place some way beyond the last slice.
  ViewRef uploaded_starts(const std::vector<std::int64_t>& starts) const {
    if (starts.back() > std::numeric_limits<std::int32_t>::max() / 2)
      return uploaded(device_, starts, where_);
    return uploaded(device_, std::vector<std::int32_t>(starts.begin(), starts.end()), where_);
  }

  const Device& device_;
  const CsrMatrix& matrix_;
  Where where_;
  StoredMatrix stored_;
  std::vector<WholeRow> unfinished_;  // whose entries are partial sums
};

}  // namespace

StoredMatrix cut_into_slices(const Device& device, const CsrMatrix& matrix, Where where) {
  return matrix.type == Type::f32 ? Slicer<float>(device, matrix, where).run()
                                  : Slicer<double>(device, matrix, where).run();
}

}  // namespace heddle::detail
