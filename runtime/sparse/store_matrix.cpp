// Checks the user's compressed rows, so that the kernels need no guards.
#include <limits>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/sparse/slices.hpp"

namespace heddle::detail {
namespace {

void check_sizes(const CsrMatrix& matrix, Where where) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (std::min(matrix.rows, matrix.columns) < 0 || std::max(matrix.rows, matrix.columns) > most) {
    fail(where, "a sparse matrix has 0 to {} rows and columns, not {} x {}", most, matrix.rows,
         matrix.columns);
  }
  if (matrix.row_starts.size != matrix.rows + 1) {
    fail(where, "a sparse matrix of {} rows needs {} row starts, the last for the end; not {}",
         matrix.rows, matrix.rows + 1, matrix.row_starts.size);
  }
  const std::int64_t entries = std::ssize(matrix.values) / size_of(matrix.type);
  if (matrix.column_indices.size != entries) {
    fail(where, "a sparse matrix has {} column indices, but {} values", matrix.column_indices.size,
         entries);
  }
  const std::int64_t first = matrix.row_starts.at(0), last = matrix.row_starts.at(matrix.rows);
  if (first != 0 || last != entries) {
    fail(where, "the row starts of a sparse matrix go from 0 to its {} entries, not from {} to {}",
         entries, first, last);
  }
}

void check_indices(const CsrMatrix& matrix, Where where) {
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    const std::int64_t begin = matrix.row_starts.at(row), end = matrix.row_starts.at(row + 1);
    if (end < begin || end > matrix.column_indices.size) {
      fail(where,
           "row {} of a sparse matrix goes from entry {} to {}, which is out of range: the row "
           "starts may not fall, nor pass its {} entries",
           row, begin, end, matrix.column_indices.size);
    }
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t column = matrix.column_indices.at(k);
      if (column >= 0 && column < matrix.columns) continue;
      fail(where,
           "the column index {} is out of range in a sparse matrix of {} columns: it is entry {}, "
           "in row {}",
           column, matrix.columns, k, row);
    }
  }
}

}  // namespace

std::shared_ptr<const StoredMatrix> store_matrix(const Device& device, const CsrMatrix& matrix,
                                                 Where where) {
  require_not_recording("making a SparseMatrix", where);
  check_sizes(matrix, where);
  check_indices(matrix, where);
  return std::make_shared<const StoredMatrix>(cut_into_slices(device, matrix, where));
}

}  // namespace heddle::detail
