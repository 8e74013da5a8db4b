// What the schemes share: shifts along an axis, and the starting values.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

#include "../solver.hpp"

namespace bench::solvers {

inline std::string numbered(const std::string& name, int k) { return name + std::to_string(k); }

// A field or expression of N axes, read `cells` further along one of them.
template <int N>
auto along(const auto& value, int axis, int cells) {
  std::array<std::int64_t, N> offsets{};
  offsets[axis] = cells;
  return std::apply([&](auto... offset) { return value(offset...); }, offsets);
}

template <int N>
auto forward_difference(const auto& value, int axis) {
  return along<N>(value, axis, 1) - value;
}

template <int N>
auto backward_difference(const auto& value, int axis) {
  return value - along<N>(value, axis, -1);
}

// A product of cosines, another for each `mode`. Its waves are a few cells long on a grid of any
// size, so that a few steps change it by far more than the tolerance of a check.
template <class T, int N>
hd::Expr<T> ripple(const hd::Field<T, N>& grid, int mode) {
  hd::Expr<T> product = 1;
  for (int axis = 0; axis < N; ++axis) {
    const int period = 43 + 12 * axis + 6 * mode;
    product = product * hd::cospi(6.0 / period * hd::cast<T>((grid.index(axis) + mode) % period));
  }
  return product;
}

// The cell in the middle, as a field.
template <int N>
hd::Field<float, N> middle_cell(const hd::Field<float, N>& field) {
  std::array<std::int64_t, N> low = field.shape(), high{};
  for (int axis = 0; axis < N; ++axis) {
    low[axis] /= 2;
    high[axis] = low[axis] + 1;
  }
  return field.view(low, high);
}

// ∇·(k ∇u), with the mean of two cells' k on the face between them.
template <class T>
hd::Expr<T> conduction(const hd::Field<T, 3>& k, const hd::Field<T, 3>& u) {
  hd::Expr<T> total = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const hd::Expr<T> flux = 0.5 * (k + along<3>(k, axis, 1)) * forward_difference<3>(u, axis);
    total = total + backward_difference<3>(flux, axis);
  }
  return total;
}

}  // namespace bench::solvers
