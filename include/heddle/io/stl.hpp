// Solids from STL files.
#pragma once

#include <heddle/io/named.hpp>

namespace heddle {

struct Mesh {
  using Point = std::array<float, 3>;
  using Triangle = std::array<Point, 3>;
  struct Box {
    Point low, high;
  };

  std::vector<Triangle> triangles;

  /// The smallest box around the triangles.
  Box bounds() const;
};

/// Reads a binary or ASCII file.
Mesh load_stl(const detail::Path& path);

/// Sets `mask` to whether each cell's centre lies inside the mesh, and waits for the device.
/// Overlapping shells and small holes do no harm; a surface that encloses nothing throws.
void voxelise(Field<bool, 3>& mask, const Mesh& mesh, const Geometry& geometry = {},
              detail::Where where = detail::Where::current());

}  // namespace heddle
