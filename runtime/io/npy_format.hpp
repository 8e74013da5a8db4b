// The NPY format, versions 1.0 to 3.0.
#pragma once

#include <cstdint>
#include <heddle/elements/type.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::detail {

struct NpyArray {
  /// Of a complex array, that of each part.
  Type type = Type::u8;
  bool is_complex = false;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
  std::string_view data;
};

/// `path` is for errors. The result's data has the size that its shape and type call for.
NpyArray parse_npy(std::string_view bytes, std::string_view path);
/// The array's numbers in C order and the host's byte order.
std::string native_numbers(const NpyArray& array);
/// What precedes the data of a little-endian array in C order.
std::string npy_header(const NpyArray& array);
/// As NumPy names it.
std::string dtype_name(Type type, bool is_complex = false);

}  // namespace heddle::detail
