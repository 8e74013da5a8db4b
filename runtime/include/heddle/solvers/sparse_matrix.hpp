// A sparse matrix whose product with a vector is an expression.
#pragma once

#include <heddle/runtime/field.hpp>

namespace heddle {
namespace detail {

/// A list of the user's, of any integer type.
struct HostIndices {
  std::int64_t size;
  Callback<std::int64_t(std::int64_t)> at;
};

/// Compressed sparse rows, on the host.
struct CsrMatrix {
  std::int64_t rows, columns;
  HostIndices row_starts, column_indices;
  Type type;
  std::span<const std::byte> values;
};

struct StoredMatrix;
std::shared_ptr<const StoredMatrix> store_matrix(const Device& device, const CsrMatrix& matrix,
                                                 Where where);
NodeRef sparse_product(const StoredMatrix& matrix, const NodeRef& vector, Where where);
NodeRef sparse_diagonal(const StoredMatrix& matrix);

}  // namespace detail

/// A copyable handle to a matrix that does not change.
template <class T>
class SparseMatrix {
  static_assert(std::same_as<T, float> || std::same_as<T, double>,
                "heddle: a SparseMatrix holds float or double");

 public:
  /// Row `i` has the entries from `row_starts[i]` up to `row_starts[i + 1]`, in any order. Entries
  /// of one row and column add up.
  template <detail::Integer I = int, detail::Integer J = int>
  SparseMatrix(const Device& device, std::int64_t rows, std::int64_t columns,
               const std::vector<I>& row_starts, const std::vector<J>& column_indices,
               const std::vector<T>& values, detail::Where where = detail::Where::current())
      : rows_(rows), columns_(columns) {
    const auto start = [&](std::int64_t i) { return row_starts[static_cast<std::size_t>(i)]; };
    const auto column = [&](std::int64_t k) { return column_indices[static_cast<std::size_t>(k)]; };
    stored_ = detail::store_matrix(device,
                                   {rows,
                                    columns,
                                    {std::ssize(row_starts), start},
                                    {std::ssize(column_indices), column},
                                    detail::type_of<T>,
                                    std::as_bytes(std::span(values))},
                                   where);
  }
  // A move copies, so that no handle is ever empty.
  SparseMatrix(const SparseMatrix&) = default;
  SparseMatrix& operator=(const SparseMatrix&) = default;

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  /// One value for each row: 0 where it has no entry on the diagonal.
  Expr<T> diagonal() const { return {detail::Inside{}, detail::sparse_diagonal(*stored_)}; }

  /// One value for each row, from an expression with one for each column.
  Expr<T> operator*(const detail::Assigned<T>& vector) const {
    return {detail::Inside{}, detail::sparse_product(*stored_, vector.value, vector.where)};
  }

 private:
  std::int64_t rows_, columns_;
  std::shared_ptr<const detail::StoredMatrix> stored_;
};

}  // namespace heddle
