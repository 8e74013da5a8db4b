// NumPy's files. Cell (x, y, z) is `a[z, y, x]`, and a cell's components follow as further axes.
#pragma once

#include <heddle/io/named.hpp>

namespace heddle {

/// Whether a file may hold another type of number than the field. Conversion rounds to a floating
/// type, and throws if a value overflows or is not one of an integer type's.
enum class Convert : std::uint8_t { no, yes };

namespace detail {
PendingFileRef pending_npy(const Path& path, const Named& field, Where where);
std::array<std::int64_t, max_rank> npy_extents(const Path& path, const CellForm& form, int rank,
                                               Where where);
}  // namespace detail

inline void save_npy(const detail::Path& path, const detail::Named& field,
                     detail::Where where = detail::Where::current()) {
  detail::write_now(detail::pending_npy(path, field, where));
}

/// Fills a field, view or Scalar from a file of its shape. "data.npz/u" names a member of an
/// archive.
void load_npy(const detail::Path& path, const detail::Named& field, Convert convert = Convert::no,
              detail::Where where = detail::Where::current());

/// A new field with the file's shape.
template <class T, int N>
Field<T, N> load_npy(const Device& device, const detail::Path& path, Convert convert = Convert::no,
                     detail::Where where = detail::Where::current()) {
  const auto extents = detail::npy_extents(path, detail::cell_form<T>(), N, where);
  std::array<std::int64_t, N> shape{};
  for (std::size_t axis = 0; axis < N; ++axis) shape[axis] = extents[axis];
  Field<T, N> field(device, shape);
  load_npy(path, field, convert, where);
  return field;
}

}  // namespace heddle
