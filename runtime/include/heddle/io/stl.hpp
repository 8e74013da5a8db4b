// Solids from STL files.
#pragma once

#include <heddle/io/named.hpp>

namespace heddle {
namespace detail {

/// How coarse the floats of a binary file are.
struct FileRounding {
  std::array<double, 3> spacing = {};  // along each axis, or 0 if the corners are exact
  double diagonal = 0;                 // of the mesh as it was loaded
};

}  // namespace detail

struct Mesh {
  using Point = std::array<double, 3>;
  using Triangle = std::array<Point, 3>;
  struct Box {
    Point low, high;
  };

  std::vector<Triangle> triangles;
  /// What a binary file may have lost, for `voxelise`. Assign `{}` to take the corners as exact.
  detail::FileRounding rounding = {};

  /// The smallest box around the triangles.
  Box bounds() const;
};

/// Reads a binary or ASCII file.
Mesh load_stl(const detail::Path& path, detail::Where where = detail::Where::current());

/// Sets `mask` to whether each cell's centre lies inside the mesh. A wall thinner than a cell takes
/// the nearest cells. Bodies that overlap join; a mesh that encloses nothing throws.
void voxelise(Field<bool, 3>& mask, const Mesh& mesh, const Geometry& geometry = {},
              detail::Where where = detail::Where::current());

}  // namespace heddle
