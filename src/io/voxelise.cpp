// Rays run through the cells' centres along each axis, count the triangles that they cross, and
// vote on each cell. Corners are rounded to fixed point, so that the test of a ray against an edge
// is exact and no ray slips between two triangles.
#include <algorithm>
#include <cmath>
#include <heddle/elements/atomics.hpp>
#include <heddle/elements/control.hpp>
#include <heddle/elements/maths.hpp>
#include <heddle/elements/var.hpp>
#include <heddle/io/stl.hpp>
#include <heddle/runtime/for_each.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "io/cells.hpp"

namespace heddle {
namespace {

constexpr int fraction_bits = 10, cell = 1 << fraction_bits;
constexpr int reach = 1 << 19;  // in cells; products of differences then fit 64 bits
constexpr int items_per_triangle = 8;

std::vector<int> fixed_corners(const Mesh& mesh, const Geometry& geometry, detail::Where where) {
  std::vector<int> corners;
  corners.reserve(9 * mesh.triangles.size());
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (std::size_t k = 0; k < 9; ++k) {
      const std::size_t axis = k % 3;
      const double x = (triangle[k / 3][axis] - geometry.origin[axis]) / geometry.spacing[axis];
      if (!(std::abs(x) <= reach)) {
        detail::fail(where,
                     "voxelise: a corner lies {:.3g} cells from the origin along axis {}, and the "
                     "limit is {}: check the mesh's units",
                     x, axis, reach);
      }
      corners.push_back(static_cast<int>(std::lround(x * cell)));
    }
  }
  return corners;
}

/// The rays along one axis. Each array lists the two axes across them, and then that one.
struct Rays {
  Rays(const std::array<std::int64_t, 3>& shape, int along) {
    const std::array<std::int64_t, 3> dense{1, shape[0], shape[0] * shape[1]};
    for (int k = 0; k < 3; ++k) {
      axes[k] = (along + 1 + k) % 3;
      extents[k] = shape[axes[k]];
      strides[k] = dense[axes[k]];
    }
  }
  std::int64_t count() const { return extents[0] * extents[1]; }

  std::array<std::int64_t, 3> axes{}, extents{}, strides{};
};

/// A ray has a place before each cell, and one after the last. Each adds up the crossings there,
/// as 1 or -1 by the way that the triangle faces.
void mark_crossings(Array<int>& crossings, const Array<int>& corners, const Rays& rays) {
  for_each({corners.size() / 9, items_per_triangle}, [&](Index triangle, Index item) {
    std::array<Index, 3> u, v, depth;
    for (int k = 0; k < 3; ++k) {
      u[k] = corners[9 * triangle + 3 * k + rays.axes[0]];
      v[k] = corners[9 * triangle + 3 * k + rays.axes[1]];
      depth[k] = corners[9 * triangle + 3 * k + rays.axes[2]];
    }
    const auto begin = [](const std::array<Index, 3>& x) {
      return max(min(min(x[0], x[1]), x[2]) >> fraction_bits, 0);
    };
    const auto end = [](const std::array<Index, 3>& x, std::int64_t extent) {
      return min((max(max(x[0], x[1]), x[2]) >> fraction_bits) + 1, extent);
    };
    const Index area = (u[1] - u[0]) * (v[2] - v[0]) - (v[1] - v[0]) * (u[2] - u[0]);
    const Index facing = sign(area);

    const auto cross = [&](const Index& i, const Index& j) {
      std::array<Index, 3> weight;
      Expr<bool> hit = area != 0;
      for (int k = 0; k < 3; ++k) {
        const int from = (k + 1) % 3, to = (k + 2) % 3;
        const Index du = facing * (u[to] - u[from]), dv = facing * (v[to] - v[from]);
        weight[k] = du * (cell * j - v[from]) - dv * (cell * i - u[from]);
        // A ray on an edge counts as if moved a little along u, and far less along v.
        hit = hit && (weight[k] > 0 || (weight[k] == 0 && (dv < 0 || (dv == 0 && du > 0))));
      }
      if_(hit, [&] {
        const auto rise = [&](int k) {
          return cast<float>(weight[k]) * cast<float>(depth[k] - depth[0]);
        };
        const auto height = (rise(1) + rise(2)) / cast<float>(abs(area));
        const Index at = depth[0] + cast<std::int64_t>(height, Rounding::nearest);
        const Index place = clamp((at + (cell - 1)) >> fraction_bits, 0, rays.extents[2]);
        atomic_add(crossings[i + rays.extents[0] * j + rays.count() * place], cast<int>(facing));
      });
    };
    for_(begin(v) + item, end(v, rays.extents[1]), items_per_triangle,
         [&](Index j) { for_(begin(u), end(u, rays.extents[0]), [&](Index i) { cross(i, j); }); });
  });
}

enum Tally : std::uint8_t { rays_that_hit, rays_that_leak, tally_size };

/// A ray whose crossings cancel goes by the winding number, which joins overlapping shells. One
/// that met flipped triangles goes by parity. One that passed through a hole has no vote.
void cast_votes(Array<std::int8_t>& votes, Array<int>& tally, const Array<int>& crossings,
                const Rays& rays) {
  for_each(rays.count(), [&](Index ray) {
    Var<int> total = 0, any = 0, winding = 0;
    for_(0, rays.extents[2] + 1, [&](Index place) {
      const Expr<int> here = crossings[ray + rays.count() * place];
      total += here;
      any |= here;
    });
    if_(any != 0, [&] { atomic_add(tally[int{rays_that_hit}], 1); });
    const Index first =
        ray % rays.extents[0] * rays.strides[0] + ray / rays.extents[0] * rays.strides[1];
    if_((total & 1) != 0, [&] { atomic_add(tally[int{rays_that_leak}], 1); }).else_([&] {
      for_(0, rays.extents[2], [&](Index place) {
        winding += crossings[ray + rays.count() * place];
        const auto inside = select(total == 0, winding, winding & 1) != 0;
        votes[first + rays.strides[2] * place] += select(inside, 1, -1);
      });
    });
  });
}

}  // namespace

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
  const Device device = mask.device();
  const auto shape = mask.shape();
  const Array<int> corners(device, fixed_corners(mesh, geometry, where));
  Array<std::int8_t> votes(device, mask.size());
  Array<int> tally(device, int{tally_size});
  Array<int> crossings(device, mask.size() + mask.size() / std::ranges::min(shape));
  for (int axis = 0; axis < 3; ++axis) {
    const Rays rays(shape, axis);
    if (axis > 0) crossings = 0;
    mark_crossings(crossings, corners, rays);
    cast_votes(votes, tally, crossings, rays);
  }
  const std::vector<int> counts = tally.read();
  if (counts[rays_that_leak] > counts[rays_that_hit] / 10) {
    detail::fail(where,
                 "voxelise: the mesh is not closed: of the {} rows of cells that meet it, {} enter "
                 "and never leave, and at most a tenth may",
                 counts[rays_that_hit], counts[rays_that_leak]);
  }
  for_each(shape, [&](Index x, Index y, Index z) {
    mask.at(x, y, z) = votes[x + shape[0] * (y + shape[1] * z)] > 0;
  });
}

}  // namespace heddle
