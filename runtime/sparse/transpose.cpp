// Only a derivative needs it, so no copy of the entries is kept for it.
#include <algorithm>
#include <numeric>

#include "elements/grid.hpp"
#include "elements/recorder.hpp"
#include "runtime/sparse/slices.hpp"

namespace heddle::detail {
namespace {

template <class T>
std::vector<T> downloaded(const ViewRef& array, Where where) {
  std::vector<T> cells(array ? array->shape[0] : 0);
  if (!cells.empty()) read_cells(array, cells.data(), where);
  return cells;
}

std::vector<std::int64_t> downloaded_starts(const SparseLevel& level, Where where) {
  if (level.slice_starts->placement.type == Type::i64)
    return downloaded<std::int64_t>(level.slice_starts, where);
  const auto narrow = downloaded<std::int32_t>(level.slice_starts, where);
  return {narrow.begin(), narrow.end()};
}

template <class T>
struct PlacedEntry {
  std::int32_t column, row;
  T value;
};

/// A later level says which rows the partial sums of an earlier one belong to.
template <class T>
std::vector<PlacedEntry<T>> entries_of(const StoredMatrix& matrix, Where where) {
  std::vector<PlacedEntry<T>> entries;
  std::vector<std::int32_t> rows_of_parts(matrix.partial_sums);
  for (std::size_t k = matrix.levels.size(); k-- > 0;) {
    const SparseLevel& level = matrix.levels[k];
    const std::vector<std::int64_t> starts = downloaded_starts(level, where);
    const auto columns = downloaded<std::int32_t>(level.columns, where),
               targets = downloaded<std::int32_t>(level.targets, where);
    const auto values = downloaded<T>(level.values, where);
    for (std::int64_t piece = 0; piece < level.pieces; ++piece) {
      const auto target = targets.empty() ? static_cast<std::int32_t>(piece) : targets[piece];
      const std::int32_t row = target < 0 ? rows_of_parts[-1 - target] : target;
      const std::int64_t slice = piece / matrix.height;
      for (std::int64_t place = starts[slice] + piece % matrix.height;
           place < starts[slice + 1] && columns[place] != padding_column; place += matrix.height) {
        if (k == 0) {
          entries.push_back({columns[place], row, values[place]});
        } else {
          rows_of_parts[columns[place]] = row;
        }
      }
    }
  }
  return entries;
}

template <class T>
StoredMatrix transposed(const StoredMatrix& matrix, Where where) {
  std::vector<PlacedEntry<T>> entries = entries_of<T>(matrix, where);
  // In an order that does not depend on the device.
  std::ranges::sort(entries, {}, [](const PlacedEntry<T>& entry) {
    return std::tuple(entry.column, entry.row,
                      std::bit_cast<std::array<std::byte, sizeof(T)>>(entry.value));
  });
  std::vector<std::int64_t> starts(matrix.columns + 1);
  std::vector<T> values;
  for (const PlacedEntry<T>& entry : entries) {
    ++starts[entry.column + 1];
    values.push_back(entry.value);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const auto start = [&](std::int64_t i) { return starts[i]; };
  const auto column = [&](std::int64_t k) { return entries[k].row; };
  return cut_into_slices(device_of(matrix.diagonal),
                         {matrix.columns,
                          matrix.rows,
                          {std::ssize(starts), start},
                          {std::ssize(entries), column},
                          type_of<T>,
                          std::as_bytes(std::span(values))},
                         where);
}

}  // namespace

const StoredMatrix& transpose_of(const StoredMatrix& matrix, Where where) {
  StoredMatrix::Transpose& transpose = *matrix.transpose;
  const std::scoped_lock lock(transpose.mutex);
  if (transpose.matrix) return *transpose.matrix;
  run_unrecorded([&] {
    transpose.matrix = std::make_shared<const StoredMatrix>(
        matrix.diagonal->placement.type == Type::f32 ? transposed<float>(matrix, where)
                                                     : transposed<double>(matrix, where));
  });
  return *transpose.matrix;
}

}  // namespace heddle::detail
