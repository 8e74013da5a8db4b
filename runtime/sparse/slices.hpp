// How a sparse matrix lies on the device. A work-item sums one piece: a row, or a part of a long
// one. A slice holds the entries of some neighbouring pieces in turn, so that neighbouring items
// read neighbouring memory. The parts' sums are the vector of a next level, whose entries are 1.
#pragma once

#include <heddle/solvers/sparse_matrix.hpp>
#include <mutex>

namespace heddle::detail {

/// The column of an entry that only fills a slice.
inline constexpr std::int32_t padding_column = -1;

struct SparseLevel {
  std::int64_t pieces = 0;
  std::int64_t mean_width = 0;  // of a slice, rounded up
  ViewRef slice_starts;         // with one more for the end
  ViewRef columns, values;
  /// For each piece its row, or -1 less its place among the partial sums. Null if each piece is the
  /// row of its own number.
  ViewRef targets;
  bool has_parts = false;
};

struct StoredMatrix {
  struct Transpose {
    std::mutex mutex;
    std::shared_ptr<const StoredMatrix> matrix;
  };

  std::int64_t rows = 0, columns = 0;
  std::int64_t height = 1;  // the pieces in a slice
  std::int64_t partial_sums = 0;
  std::vector<SparseLevel> levels;  // none if it has no entries
  ViewRef diagonal;
  std::shared_ptr<Transpose> transpose = std::make_shared<Transpose>();  // once it is needed
};

/// For a matrix that has been checked.
StoredMatrix cut_into_slices(const Device& device, const CsrMatrix& matrix, Where where);

/// The first call reads the matrix back from its device, also while a Program is being recorded.
const StoredMatrix& transpose_of(const StoredMatrix& matrix, Where where);

}  // namespace heddle::detail
