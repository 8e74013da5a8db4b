#include <cmath>

#include "io/scratch.hpp"

namespace heddle::test {
namespace {

using Point = Mesh::Point;
constexpr std::array<int, 3> shape{13, 11, 9};

void add_box(Mesh& mesh, Point low, Point high) {
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2, side = face % 2;
    const auto corner = [&](int a, int b) {
      if (side == 0) std::swap(a, b);
      Point p{};
      for (int k = 0; const int is_high : {side, a, b}) {
        const int along = (axis + k++) % 3;
        p[along] = (is_high != 0 ? high : low)[along];
      }
      return p;
    };
    mesh.triangles.push_back({corner(0, 0), corner(1, 0), corner(1, 1)});
    mesh.triangles.push_back({corner(0, 0), corner(1, 1), corner(0, 1)});
  }
}

// Each face is cut into `cuts` squared triangles.
Mesh octahedron(Point centre, float radius, int cuts) {
  Mesh mesh;
  for (int face = 0; face < 8; ++face) {
    const auto at = [&](int a, int b) {
      Point p = centre;
      for (int k = 0; const int share : {a, b, cuts - a - b}) {
        p[k] +=
            radius * static_cast<float>(face >> k & 1 ? -share : share) / static_cast<float>(cuts);
        ++k;
      }
      return p;
    };
    const auto add = [&](Point a, Point b, Point c) {
      mesh.triangles.push_back(std::popcount(unsigned(face)) % 2 ? Mesh::Triangle{a, c, b}
                                                                 : Mesh::Triangle{a, b, c});
    };
    for (int a = 0; a < cuts; ++a) {
      for (int b = 0; a + b < cuts; ++b) {
        add(at(a, b), at(a + 1, b), at(a, b + 1));
        if (a + b + 1 < cuts) add(at(a + 1, b), at(a + 1, b + 1), at(a, b + 1));
      }
    }
  }
  return mesh;
}

template <class Inside>
void expect_mask(const Mesh& mesh, const Inside& inside, const Geometry& geometry = {}) {
  Field<bool, 3> mask(device(), shape);
  voxelise(mask, mesh, geometry);
  std::vector<bool> expected;
  for (int k = 0; k < mask.size(); ++k) {
    expected.push_back(inside(k % shape[0], k / shape[0] % shape[1], k / shape[0] / shape[1]));
  }
  EXPECT_GT(std::ranges::count(expected, true), 0);
  EXPECT_EQ(mask.read(), expected);
}

bool in_octahedron(int x, int y, int z) {
  return std::abs(x - 6) + std::abs(y - 5) + std::abs(z - 4) < 4.5;
}

TEST(Voxelise, ABoxWhoseFacesPassThroughCentresIsHalfOpen) {
  Mesh mesh;
  add_box(mesh, {2, 3, 1}, {8, 9, 7});
  expect_mask(mesh, [](int x, int y, int z) {
    return x >= 2 && x < 8 && y >= 3 && y < 9 && z >= 1 && z < 7;
  });
}

TEST(Voxelise, RaysThroughCornersAndEdgesCountOnce) {
  for (const int cuts : {1, 9}) expect_mask(octahedron({6, 5, 4}, 4.5, cuts), in_octahedron);
}

TEST(Voxelise, GeometryPlacesTheCellsAndTheMeshMayReachOutside) {
  expect_mask(
      octahedron({10, 0, 0}, 7.3F, 2),
      [](int x, int y, int z) { return std::abs(0.5 * x - 1) + std::abs(y - 3) + 2 * z < 7.3; },
      {.origin = {9, -3, 0}, .spacing = {0.5, 1, 2}});
}

TEST(Voxelise, OverlappingShellsJoinAndAnInvertedOneIsACavity) {
  Mesh mesh;
  add_box(mesh, {-1, -1, -1}, {6.5, 20, 20});
  add_box(mesh, {4.5, -2, -2}, {9.5, 21, 21});
  add_box(mesh, {2.5, 2.5, 2.5}, {1.5, 1.5, 1.5});
  expect_mask(mesh, [](int x, int y, int z) { return x < 10 && !(x == 2 && y == 2 && z == 2); });
}

TEST(Voxelise, FlippedTrianglesAndASmallHoleDoNoHarm) {
  Mesh mesh = octahedron({6, 5, 4}, 4.5, 4);
  for (std::size_t k = 0; k < mesh.triangles.size(); k += 3) {
    std::swap(mesh.triangles[k][0], mesh.triangles[k][1]);
  }
  mesh.triangles.erase(mesh.triangles.begin() + 8, mesh.triangles.begin() + 11);
  expect_mask(mesh, in_octahedron);
}

TEST(Voxelise, RefusesAnOpenSurfaceAndWrongUnits) {
  Field<bool, 3> mask(device(), shape);
  Mesh mesh;
  add_box(mesh, {2, 3, 1}, {8, 9, 7});
  EXPECT_TRUE(throws_with([&] { voxelise(mask, mesh, {.spacing = {1e-6, 1, 1}}); }, "units"));
  mesh.triangles.resize(10);
  EXPECT_TRUE(throws_with([&] { voxelise(mask, mesh); }, "not closed", "108", "36"));
}

}  // namespace
}  // namespace heddle::test
