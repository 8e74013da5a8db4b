#include <heddle/algebra/linear.hpp>

#include "runtime/algebra/term.hpp"

namespace heddle::detail {
namespace {

using MatrixRows = std::vector<Nodes>;

/// The rows of `matrix`, each followed by that of `right`.
MatrixRows rows_of(const Nodes& matrix, const Nodes& right, int size) {
  MatrixRows rows(size);
  for (const Nodes* side : {&matrix, &right}) {
    for (std::size_t k = 0; k < side->size(); ++k) {
      rows[k * size / side->size()].push_back((*side)[k]);
    }
  }
  return rows;
}

/// Expands along the first row.
NodeRef expanded_determinant(const MatrixRows& rows) {
  if (rows.size() == 1) return rows[0][0];
  NodeRef sum;
  for (int column = 0; column < std::ssize(rows); ++column) {
    MatrixRows rest(rows.begin() + 1, rows.end());
    for (Nodes& row : rest) row.erase(row.begin() + column);
    const NodeRef term = rows[0][column] * expanded_determinant(rest);
    sum = column == 0 ? term : column % 2 == 0 ? sum + term : sum - term;
  }
  return sum;
}

/// Brings the row with the largest entry in column `k` up to row `k`. Each exchange flips `sign`.
void pivot(MatrixRows& rows, std::size_t k, NodeRef& sign) {
  for (std::size_t below = k + 1; below < rows.size(); ++below) {
    const NodeRef exchange = is_less(magnitude(rows[k][k]), magnitude(rows[below][k]));
    for (std::size_t column = k; column < rows[k].size(); ++column) {
      const NodeRef upper = rows[k][column], lower = rows[below][column];
      rows[k][column] = choose(exchange, lower, upper);
      rows[below][column] = choose(exchange, upper, lower);
    }
    sign = choose(exchange, -sign, sign);
  }
}

/// Makes the rows upper triangular, and returns the sign of the permutation. The entries under
/// the diagonal mean nothing afterwards.
NodeRef eliminate(MatrixRows& rows) {
  const NodeRef zero = constant_like(rows[0][0], 0), one = constant_like(zero, 1);
  NodeRef sign = one;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    pivot(rows, k, sign);
    // Below a zero pivot all is zero, and the determinant should be too, rather than NaN.
    const NodeRef divisor = choose(is_equal(rows[k][k], zero), one, rows[k][k]);
    for (std::size_t below = k + 1; below < rows.size(); ++below) {
      const NodeRef factor = rows[below][k] / divisor;
      for (std::size_t column = k + 1; column < rows[k].size(); ++column) {
        rows[below][column] = rows[below][column] - factor * rows[k][column];
      }
    }
  }
  return sign;
}

}  // namespace

Nodes strided_sum(const Nodes& nodes, int step) {
  NodeRef sum;
  for (std::size_t k = 0; k < nodes.size(); k += step) accumulate(sum, nodes[k]);
  return {sum};
}

Nodes cross_product(const Nodes& a, const Nodes& b) {
  const auto area = [&](int i, int j) { return a[i] * b[j] - a[j] * b[i]; };
  if (a.size() == 2) return {area(0, 1)};
  return {area(1, 2), area(2, 0), area(0, 1)};
}

Nodes transposed(const Nodes& matrix, int rows) {
  const std::size_t columns = matrix.size() / rows;
  Nodes result(matrix.size());
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = matrix[k % rows * columns + k / rows];
  return result;
}

Nodes determinant_of(const Nodes& matrix, int size) {
  MatrixRows rows = rows_of(matrix, {}, size);
  if (size <= max_expanded_determinant) return {expanded_determinant(rows)};
  NodeRef product = eliminate(rows);
  for (int k = 0; k < size; ++k) product = product * rows[k][k];
  return {product};
}

Nodes solution_of(const Nodes& matrix, const Nodes& right, int size) {
  MatrixRows rows = rows_of(matrix, right, size);
  eliminate(rows);
  const std::size_t columns = right.size() / size;
  Nodes solution(right.size());
  for (int row = size - 1; row >= 0; --row) {
    for (std::size_t column = 0; column < columns; ++column) {
      NodeRef rest = rows[row][size + column];
      for (int k = row + 1; k < size; ++k) {
        rest = rest - rows[row][k] * solution[k * columns + column];
      }
      solution[row * columns + column] = rest / rows[row][row];
    }
  }
  return solution;
}

Nodes inverse_of(const Nodes& matrix, int size) {
  Nodes identity;
  for (int k = 0; k < size * size; ++k) {
    identity.push_back(constant_like(matrix[0], k % (size + 1) == 0 ? 1 : 0));
  }
  return solution_of(matrix, identity, size);
}

}  // namespace heddle::detail
