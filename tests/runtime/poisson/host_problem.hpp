// Poisson's equation in plain loops over doubles, and a dense solve of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>
#include <numeric>
#include <random>
#include <vector>

namespace heddle::test {

using Cells = std::vector<double>;

/// A rule, and its ghost cell as `weight * last cell + offset`.
struct Wall {
  Boundary rule;
  double weight = 0, offset = 0;
  bool wraps = false;

  static Wall periodic() { return {Boundary::periodic(), 0, 0, true}; }
  static Wall mirror() { return {Boundary::mirror(), 1}; }
  static Wall fixed(double v) { return {Boundary::fixed(v), 0, v}; }
  static Wall dirichlet(double v) { return {Boundary::dirichlet(v), -1, 2 * v}; }
  static Wall neumann(double g, double h) { return {Boundary::neumann(g, h), 1, g * h}; }
  static Wall robin(double a, double b, double g, double h) {
    const double of_ghost = a / 2 + b / h;
    return {Boundary::robin(a, b, g, h), (b / h - a / 2) / of_ghost, g / of_ghost};
  }
};

inline Cells noise(std::size_t count, unsigned seed, double low = -1, double high = 1) {
  std::mt19937 random(seed);
  Cells cells(count);
  for (double& cell : cells) cell = low + (high - low) * (static_cast<double>(random()) / 0x1p32);
  return cells;
}

inline double mean_of(const Cells& cells) {
  return std::reduce(cells.begin(), cells.end()) / static_cast<double>(cells.size());
}

inline double length_of(const Cells& cells) {
  return std::sqrt(std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0));
}

/// The largest difference, over the largest expected value.
template <class T>
double error_of(const std::vector<T>& actual, const Cells& expected) {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(actual.at(i) - expected[i]);
    if (!(difference <= error)) error = std::isnan(difference) ? HUGE_VAL : difference;
    size = std::max(size, std::abs(expected[i]));
  }
  return error / size;
}

template <int N>
struct HostProblem {
  using Place = std::array<std::int64_t, N>;

  Place shape;
  std::array<double, N> spacing;
  std::array<std::array<Wall, 2>, N> walls;
  // Each may be empty.
  Cells k = {}, diagonal = {};
  std::array<Cells, N> faces = {};
  std::vector<bool> solid = {};

  std::size_t size() const {
    return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }
  bool is_solid(std::size_t i) const { return !solid.empty() && solid[i]; }

  template <class T>
  Field<T, N> make_field(const Device& device) const {
    Field<T, N> x(device, shape);
    for (int axis = 0; axis < N; ++axis) {
      x.set_boundary(axis, Side::low, walls[axis][0].rule);
      x.set_boundary(axis, Side::high, walls[axis][1].rule);
    }
    return x;
  }

  Cells residual(const Cells& x, const Cells& b) const {
    Cells left(size());
    for (std::size_t i = 0; i < size(); ++i) {
      if (is_solid(i)) continue;
      left[i] = b[i] + (diagonal.empty() ? 0 : diagonal[i] * x[i]);
      for (int axis = 0; axis < N; ++axis) left[i] -= inflow(x, i, axis, 0) + inflow(x, i, axis, 1);
    }
    return left;
  }

  double relative_residual(const Cells& x, const Cells& b) const {
    return length_of(residual(x, b)) / length_of(residual(Cells(size()), b));
  }

  /// Solid cells get 0. With `is_singular` the others have a mean of 0.
  Cells solve(const Cells& b, bool is_singular = false) const {
    const std::size_t n = size();
    Cells x = residual(Cells(n), b);
    std::vector<Cells> rows(n, Cells(n));
    for (std::size_t j = 0; j < n; ++j) {
      Cells unit(n);
      unit[j] = 1;
      const Cells column = residual(unit, b);
      for (std::size_t i = 0; i < n; ++i) {
        rows[i][j] = is_solid(i) || is_solid(j) ? i == j : x[i] - column[i] - (is_singular ? 1 : 0);
      }
    }
    // The matrix is definite, so it needs no pivots.
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t i = 0; i < n; ++i) {
        const double factor = rows[i][j] / rows[j][j];
        if (i == j || factor == 0) continue;
        for (std::size_t m = j; m < n; ++m) rows[i][m] -= factor * rows[j][m];
        x[i] -= factor * x[j];
      }
    }
    for (std::size_t i = 0; i < n; ++i) x[i] /= rows[i][i];
    return x;
  }

 private:
  static std::size_t index_of(const Place& place, const Place& extents) {
    std::int64_t index = 0;
    for (int axis = N; axis-- > 0;) index = index * extents[axis] + place[axis];
    return static_cast<std::size_t>(index);
  }

  double inflow(const Cells& x, std::size_t i, int axis, int side) const {
    Place place{};
    for (std::int64_t each = 0, rest = i; each < N; rest /= shape[each++])
      place[each] = rest % shape[each];
    const Wall& wall = walls[axis][side];
    Place face = place, face_extents = shape;
    face[axis] += side;
    face_extents[axis] += wall.wraps ? 0 : 1;
    face[axis] %= face_extents[axis];
    place[axis] += 2 * side - 1;
    const bool is_ghost = !wall.wraps && (place[axis] < 0 || place[axis] == shape[axis]);
    place[axis] = (place[axis] + shape[axis]) % shape[axis];
    const std::size_t j = is_ghost ? i : index_of(place, shape);
    if (is_solid(j)) return 0;
    return (k.empty() ? 1 : 2 / (1 / k[i] + 1 / k[j])) *
           (faces[axis].empty() ? 1 : faces[axis][index_of(face, face_extents)]) *
           ((is_ghost ? wall.weight * x[i] + wall.offset : x[j]) - x[i]) /
           (spacing[axis] * spacing[axis]);
  }
};

template <class T, std::size_t N>
auto field_of(const Device& device, const std::array<std::int64_t, N>& shape, const auto& cells) {
  Field<T, static_cast<int>(N)> field(device, shape);
  field.write(std::vector<T>(cells.begin(), cells.end()));
  return field;
}

}  // namespace heddle::test
