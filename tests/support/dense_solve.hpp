#pragma once

#include <cmath>
#include <vector>

namespace heddle::test {

/// Elimination with partial pivoting. Each row ends with its right side.
inline std::vector<double> solve_dense(std::vector<std::vector<double>> rows) {
  const std::size_t n = rows.size();
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      if (std::abs(rows[i][k]) > std::abs(rows[k][k])) rows[i].swap(rows[k]);
    }
    for (std::size_t i = k + 1; i < n; ++i) {
      const double factor = rows[i][k] / rows[k][k];
      for (std::size_t j = k; j <= n && factor != 0; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  std::vector<double> x(n);
  for (std::size_t i = n; i-- > 0;) {
    for (std::size_t j = i + 1; j < n; ++j) rows[i][n] -= rows[i][j] * x[j];
    x[i] = rows[i][n] / rows[i][i];
  }
  return x;
}

}  // namespace heddle::test
