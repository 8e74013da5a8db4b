// Values of several numbers, as the host holds them. `Expr`, `Var` and `Field` take each of them.
#pragma once

#include <cstddef>
#include <heddle/elements/type.hpp>

namespace heddle {
namespace detail {

template <class T>
constexpr std::size_t vec_alignment(int size) {
  const bool in_opencl = size == 2 || size == 3 || size == 4 || size == 8 || size == 16;
  return Storable<T> && in_opencl ? std::bit_ceil(size * sizeof(T)) : alignof(T);
}

}  // namespace detail

/// With 2, 3, 4, 8 or 16 numbers it is laid out as OpenCL's vector is, so 3 occupy 4.
template <class T, int K>
struct alignas(detail::vec_alignment<T>(K)) Vec {
  static_assert(K >= 1, "heddle: a Vec has at least one component");
  T components[K];

  constexpr T& operator[](std::size_t k) { return components[k]; }
  constexpr const T& operator[](std::size_t k) const { return components[k]; }
  friend constexpr bool operator==(const Vec&, const Vec&) = default;
};

template <class T, std::same_as<T>... Rest>
Vec(T, Rest...) -> Vec<T, 1 + sizeof...(Rest)>;

/// A dense matrix, stored by rows. An entry is `m[row][column]`.
template <detail::Storable T, int Rows, int Columns = Rows>
struct Mat {
  static_assert(Rows >= 1 && Columns >= 1, "heddle: a Mat has at least one row and one column");
  T rows[Rows][Columns];

  static constexpr Mat identity() {
    Mat result{};
    for (int k = 0; k < Rows && k < Columns; ++k) result.rows[k][k] = T(1);
    return result;
  }

  constexpr auto& operator[](std::size_t row) { return rows[row]; }
  constexpr const auto& operator[](std::size_t row) const { return rows[row]; }
  friend constexpr bool operator==(const Mat&, const Mat&) = default;
};

/// Laid out as `std::complex` is.
template <detail::Storable T>
struct Complex {
  T re, im;

  friend constexpr bool operator==(const Complex&, const Complex&) = default;
};

/// `w + xi + yj + zk`.
template <detail::Storable T>
struct Quaternion {
  T w, x, y, z;

  friend constexpr bool operator==(const Quaternion&, const Quaternion&) = default;
};

}  // namespace heddle
