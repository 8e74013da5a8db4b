// Steps with solves, sparse products and other algorithms, for one device and for several.
#pragma once

#include "runtime/adjoint/laboratory.hpp"

namespace heddle::test {

inline constexpr SolveOptions tight{.tolerance = 1e-13};

/// Not symmetric, with a coefficient that has a rule of its own, and an `x` that is in all of it.
inline void check_implicit_transport(const Device& device) {
  Laboratory lab(device);
  auto &wall = lab.scalar(), &speed = lab.scalar();
  auto &x = lab.field<2>({7, 5}, Boundary::periodic()),
       &k = lab.field<2>({7, 5}, Boundary::dirichlet(speed));
  auto& slope = lab.array(5);
  x.set_boundary(0, Side::low, Boundary::dirichlet(wall));
  x.set_boundary(0, Side::high, Boundary::neumann(slope));
  lab.check(
      [&] {
        const auto apply = [&](auto v) {
          return (2 + sin(x)) * v + speed * (v - v(-1, 0)) + 0.2 * k(1, 0) * v(0, 1) -
                 k * laplacian(v);
        };
        solve_linear(x, apply, x * k, tight, [&](auto r) { return r / (2 + 4 * k); });
        k += 0.1 * sin(x);
      },
      2, {}, 1e-9);
}

/// Its first row is so long that it is summed in parts, and another is empty.
inline SparseMatrix<double> ragged_matrix(const Device& device, int rows, int columns) {
  std::vector<int> starts{0}, indices;
  std::vector<double> values;
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < (i == 0 ? 4200 : (i + 2) % 5); ++k) {
      indices.push_back((7 * i + k * k) % columns);
      values.push_back(std::sin(i + 3 * k) * (i == 0 ? 0.002 : 0.3));
    }
    starts.push_back(static_cast<int>(indices.size()));
  }
  return {device, rows, columns, starts, indices, values};
}

inline void check_sparse_products(const Device& device) {
  Laboratory lab(device);
  auto &x = lab.array(40), &y = lab.array(9);
  const SparseMatrix<double> down = ragged_matrix(device, 9, 40), up = ragged_matrix(device, 40, 9);
  lab.check(
      [&] {
        y = y * (down * sin(x));
        x += up * y;
      },
      2);
}

inline void check_sparse_solve(const Device& device) {
  Laboratory lab(device);
  auto &x = lab.array(12), &k = lab.array(12);
  const SparseMatrix<double> a = ragged_matrix(device, 12, 12);
  lab.check(
      [&] {
        solve_linear(
            x, [&](auto v) { return 3 * v + k * (a * (k * v)); }, x, tight);
      },
      2, {}, 1e-9);
}

inline void check_extremes_and_prefix_sums(const Device& device) {
  Laboratory lab(device);
  auto& u = lab.field<2>({37, 3});
  auto &highest = lab.array(3), &lowest = lab.array(37);
  lab.check(
      [&] {
        max_along(highest, sin(u), 0);
        min_along(lowest, u * u * highest[1], 1);
        inclusive_sum(lowest, 0.1 * sin(lowest));
        exclusive_sum(u.slice(1, 2), 0.1 * lowest * u.slice(1, 0));
      },
      2);
}

}  // namespace heddle::test
