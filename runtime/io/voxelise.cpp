// The triangles are sorted into bodies. Rays run through the cells' centres along each axis, and
// vote on each cell.
#include <algorithm>
#include <heddle/io/stl.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/solids/fill.hpp"
#include "runtime/io/stl_format.hpp"

namespace heddle {
namespace detail::solids {
namespace {

Points corners_in_cells(const Mesh& mesh, const Geometry& geometry, Where where) {
  Points corners;
  corners.reserve(3 * mesh.triangles.size());
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (Point corner : triangle) {
      for (int axis = 0; axis < 3; ++axis) {
        corner[axis] = (corner[axis] - geometry.origin[axis]) / geometry.spacing[axis];
        if (!(std::abs(corner[axis]) <= reach)) {
          fail(where,
               "voxelise: a corner lies {:.3g} cells from the origin along axis {}, and the limit "
               "is {}: check the mesh's units, and the grid's origin",
               corner[axis], axis, reach);
        }
      }
      corners.push_back(corner);
    }
  }
  return corners;
}

void check_rounding(const Mesh& mesh, const Geometry& geometry, Where where) {
  const auto& [spacing, diagonal] = mesh.rounding;
  if (diagonal == 0) return;
  // A mesh that has shrunk has changed its units. One that has grown may only have more parts.
  const double scale = std::min(1.0, diagonal_of(mesh.bounds()) / diagonal);
  for (int axis = 0; axis < 3; ++axis) {
    const double cells = scale * spacing[axis] / geometry.spacing[axis];
    if (cells <= 0.5) continue;
    fail(where,
         "voxelise: the mesh has lost digits: it lay so far from the origin along axis {} that the "
         "floats of its binary STL file are {} apart, which is {:.3g} cells. Export it as ASCII "
         "with all digits, or nearer to the origin",
         axis, spacing[axis], cells);
  }
}

/// Far from 0, the floats of a binary file may round both sides of a wall to the same place.
void check_flattened(const Measures& body, const Geometry& geometry, Where where) {
  for (int axis = 0; axis < 3; ++axis) {
    const double place = geometry.origin[axis] + body.low[axis] * geometry.spacing[axis];
    const double step = float_spacing(place);
    if (body.low[axis] == body.high[axis] && body.area > 0 && step > geometry.spacing[axis] / 10) {
      fail(where,
           "voxelise: a closed body has no thickness at {:.9g} along axis {}, where the floats of "
           "a binary STL file lie {} apart: export it as ASCII with all digits, or nearer to the "
           "origin",
           place, axis, step);
    }
  }
}

void check_bodies(const Bodies& bodies, const Geometry& geometry, Where where) {
  for (const Measures& body : bodies.flattened) check_flattened(body, geometry, where);
  if (bodies.list.empty()) {
    fail(where,
         "voxelise: the mesh is not closed: it is a sheet that encloses nothing, so give it a "
         "thickness");
  }
  Measures all = bodies.list[0].measures;
  for (const Body& body : bodies.list) {
    for (int axis = 0; axis < 3; ++axis) {
      all.low[axis] = std::min(all.low[axis], body.measures.low[axis]);
      all.high[axis] = std::max(all.high[axis], body.measures.high[axis]);
    }
  }
  if (all.longest_side() < 0.5) {
    fail(where, "voxelise: the mesh is {:.3g} cells long, too small for this grid: check its units",
         all.longest_side());
  }
}

void check_leaks(std::span<const std::vector<Ray>> rays, Where where) {
  std::int64_t hits = 0, leaks = 0;
  for (const std::vector<Ray>& along_axis : rays) {
    hits += std::ssize(along_axis);
    leaks += std::ranges::count(along_axis, true, &Ray::leaks);
  }
  if (leaks > hits / 10) {
    fail(where,
         "voxelise: the mesh is not closed, and no flat lid closes it: of the {} rows of cells "
         "that meet it, {} enter and never leave, and at most a tenth may. Give uneven ground "
         "sides and a bottom",
         hits, leaks);
  }
}

std::vector<std::uint8_t> solid_cells(const Mesh& mesh, const Geometry& geometry,
                                      const Extents& shape, Where where) {
  check_rounding(mesh, geometry, where);
  const Bodies bodies = bodies_of(corners_in_cells(mesh, geometry, where));
  check_bodies(bodies, geometry, where);
  const std::array rays{cast_rays(bodies, shape, 0), cast_rays(bodies, shape, 1),
                        cast_rays(bodies, shape, 2)};
  check_leaks(rays, where);
  return fill_cells(bodies, shape, rays);
}

}  // namespace
}  // namespace detail::solids

Mesh::Box Mesh::bounds() const {
  if (triangles.empty()) return {};
  Box box{triangles[0][0], triangles[0][0]};
  for (const Triangle& triangle : triangles) {
    for (std::size_t k = 0; k < 9; ++k) {
      box.low[k % 3] = std::min(box.low[k % 3], triangle[k / 3][k % 3]);
      box.high[k % 3] = std::max(box.high[k % 3], triangle[k / 3][k % 3]);
    }
  }
  return box;
}

void voxelise(Field<bool, 3>& mask, const Mesh& mesh, const Geometry& geometry,
              detail::Where where) {
  detail::require_not_recording("voxelise()", where);
  if (const std::string fault = detail::fault_in_geometry(geometry); !fault.empty()) {
    detail::fail(where, "voxelise: {}", fault);
  }
  if (mask.size() == 0) return;
  if (mesh.triangles.empty()) {
    mask = false;
    return;
  }
  const auto cells = detail::solids::solid_cells(mesh, geometry, mask.shape(), where);
  detail::write_cells(detail::Inside::handle(mask), cells.data(), std::ssize(cells), where);
}

}  // namespace heddle
