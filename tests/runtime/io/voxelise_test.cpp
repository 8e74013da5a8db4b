#include <cmath>
#include <random>

#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using Vertex = Mesh::Point;
constexpr std::array<int, 3> shape{13, 11, 9};

void add_box(Mesh& mesh, Vertex low, Vertex high) {
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2, side = face % 2;
    const auto corner = [&](int a, int b) {
      if (side == 0) std::swap(a, b);
      Vertex p{};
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
Mesh octahedron(Vertex centre, double radius, int cuts) {
  Mesh mesh;
  for (int face = 0; face < 8; ++face) {
    const auto at = [&](int a, int b) {
      Vertex p = centre;
      for (int k = 0; const int share : {a, b, cuts - a - b}) {
        p[k] += radius * (face >> k & 1 ? -share : share) / cuts;
        ++k;
      }
      return p;
    };
    const auto add = [&](Vertex a, Vertex b, Vertex c) {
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
    const std::int64_t row = k / shape[0], plane = row / shape[1];
    expected.push_back(inside(k % shape[0], row % shape[1], plane));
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
      octahedron({10, 0, 0}, 7.3, 2),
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

Mesh box(Vertex low, Vertex high) {
  Mesh mesh;
  add_box(mesh, low, high);
  return mesh;
}

/// The faces count as low x, high x, low y, and so on.
Mesh without_face(Mesh box, int face) {
  const auto first = box.triangles.begin() + std::ptrdiff_t{2} * face;
  box.triangles.erase(first, first + 2);
  return box;
}

Mesh only_face(const Mesh& box, std::size_t face) {
  return {{box.triangles[2 * face], box.triangles[2 * face + 1]}};
}

Mesh inside_out(Mesh mesh) {
  for (auto& triangle : mesh.triangles) std::swap(triangle[0], triangle[1]);
  return mesh;
}

Mesh operator+(Mesh a, const Mesh& b) {
  a.triangles.insert(a.triangles.end(), b.triangles.begin(), b.triangles.end());
  return a;
}

template <class Move>
Mesh moved(Mesh mesh, const Move& move) {
  for (auto& triangle : mesh.triangles) std::ranges::transform(triangle, triangle.begin(), move);
  return mesh;
}

/// The same box, with the other diagonal in some faces.
Mesh mirrored_box(Vertex low, Vertex high) {
  return inside_out(moved(box(low, high), [&](Vertex p) {
    return Vertex{p[0] == low[0] ? high[0] : low[0], p[1], p[2]};
  }));
}

/// A turn about two axes through the middle of the grid, or back.
Vertex turned(Vertex p, int direction) {
  const Vertex middle{6, 5, 4};
  for (int k = 0; k < 2; ++k) {
    const int a = direction > 0 ? k : 1 - k, b = a + 1;
    const double angle = direction * (0.4 + 0.3 * a), x = p[a] - middle[a], y = p[b] - middle[b];
    p[a] = middle[a] + x * std::cos(angle) - y * std::sin(angle);
    p[b] = middle[b] + x * std::sin(angle) + y * std::cos(angle);
  }
  return p;
}

auto in_box(Vertex low, Vertex high) {
  return [=](double x, double y, double z) {
    return x > low[0] && x < high[0] && y > low[1] && y < high[1] && z > low[2] && z < high[2];
  };
}

/// As it is, and at a slant to the grid.
template <class Inside>
void expect_solid(const char* what, const Mesh& mesh, const Inside& inside) {
  SCOPED_TRACE(what);
  expect_mask(mesh, inside);
  SCOPED_TRACE("turned");
  expect_mask(moved(mesh, [](Vertex p) { return turned(p, 1); }),
              [&](double x, double y, double z) {
                return std::apply(inside, turned({x, y, z}, -1));
              });
}

constexpr Vertex low{2.5, 2.5, 1.5}, high{9.5, 7.5, 6.5};
const Mesh block = box(low, high);
const auto in_block = in_box(low, high);

TEST(Voxelise, RepeatedTrianglesCountOnce) {
  const Mesh ball = octahedron({6, 5, 4}, 4.5, 3);
  expect_mask(ball + inside_out(ball), in_octahedron);
  expect_solid("twice", block + block, in_block);
  expect_solid("inside out", inside_out(block), in_block);
  expect_solid("one face twice", block + only_face(block, 3), in_block);
  expect_solid("one face on both sides", block + inside_out(only_face(block, 3)), in_block);
  expect_solid("other diagonals behind", block + inside_out(mirrored_box(low, high)), in_block);
}

TEST(Voxelise, AnInsideOutBodyJoinsOneThatItOverlaps) {
  const Vertex other_low{5.5, 2.5, 1.5}, other_high{12.5, 7.5, 6.5};
  expect_solid("shifted", block + inside_out(box(other_low, other_high)), in_box(low, other_high));
  expect_solid("leaving beyond the grid", block + inside_out(box({4.5, 3.5, 2.5}, {40, 5.5, 4.5})),
               [](double x, double y, double z) {
                 return in_block(x, y, z) || in_box({4.5, 3.5, 2.5}, {40, 5.5, 4.5})(x, y, z);
               });
}

TEST(Voxelise, HollowBodiesKeepTheirCavities) {
  const Vertex hole_low{3.5, 3.5, 2.5}, hole_high{8.5, 6.5, 5.5};
  const Vertex core_low{5.5, 4.5, 3.5}, core_high{7.5, 5.5, 4.5};
  const Mesh hollow = block + inside_out(box(hole_low, hole_high));
  const auto in_hollow = [&](double x, double y, double z) {
    return in_block(x, y, z) && !in_box(hole_low, hole_high)(x, y, z);
  };
  expect_solid("plain", hollow, in_hollow);
  expect_solid("inside out", inside_out(hollow), in_hollow);
  expect_solid("on both sides", hollow + inside_out(hollow), in_hollow);
  expect_solid("twice", hollow + hollow, in_hollow);
  expect_solid("a body within another", block + box(hole_low, hole_high), in_block);
  expect_mask(hollow + box(core_low, core_high), [&](int x, int y, int z) {
    return in_hollow(x, y, z) || in_box(core_low, core_high)(x, y, z);
  });
}

TEST(Voxelise, FlatOpeningsAreClosed) {
  for (int face = 0; face < 6; ++face) expect_solid("box", without_face(block, face), in_block);
  expect_solid("tube", without_face(without_face(block, 5), 4), in_block);
  expect_solid("inside out", inside_out(without_face(block, 4)), in_block);
  const Mesh open = without_face(block, 4);
  expect_solid("on both sides", open + inside_out(open), in_block);
}

TEST(Voxelise, BoxesMayShareWalls) {
  const Mesh left = box(low, {5.5, 7.5, 6.5}), right = box({5.5, 2.5, 1.5}, high);
  expect_solid("a wall each", left + right, in_block);
  expect_solid("one wall", left + without_face(right, 0), in_block);
  expect_solid("mirrored", left + inside_out(right), in_block);
  expect_solid("no floors", without_face(left, 4) + without_face(without_face(right, 4), 0),
               in_block);
  Mesh rooms;
  for (int k = 0; k < 27; ++k) {
    const std::array place{k % 3, k / 3 % 3, k / 9};
    const Vertex corner{2.5 + 2 * place[0], 1.5 + 2 * place[1], 0.5 + 2 * place[2]};
    Mesh room = box(corner, {corner[0] + 2, corner[1] + 2, corner[2] + 2});
    for (int axis = 2; axis >= 0; --axis) {
      if (place[axis] > 0) room = without_face(room, 2 * axis);
    }
    rooms = rooms + room;
  }
  expect_solid("rooms", rooms, in_box({2.5, 1.5, 0.5}, {8.5, 7.5, 6.5}));
}

TEST(Voxelise, AGroundSheetMarksNothing) {
  const Mesh ground = only_face(box({-20, -20, 0}, {30, 30, low[2]}), 5);
  const Mesh house = without_face(block, 4);
  expect_solid("closed", block + ground, in_block);
  expect_solid("no floor", house + ground, in_block);
  expect_solid("on both sides", block + ground + inside_out(ground), in_block);
  expect_solid("at its corner", house + only_face(box({2.5, 2.5, 0}, {30, 30, 1.5}), 5), in_block);
  Mesh tiles;
  const std::array<double, 4> xs{-20, low[0], high[0], 30}, ys{-20, low[1], high[1], 30};
  for (int k = 0; k < 9; ++k) {
    const Mesh tile = box({xs[k % 3], ys[k / 3], 0}, {xs[k % 3 + 1], ys[k / 3 + 1], low[2]});
    if (k != 4) tiles = tiles + only_face(tile, 5);
  }
  expect_solid("in one piece with it", house + tiles, in_block);
  expect_solid("in one piece, with a floor", block + tiles, in_block);
}

TEST(Voxelise, FacesNeedNotShareCorners) {
  const Mesh roof =
      only_face(box(low, {5.5, 7.5, 6.5}), 5) + only_face(box({5.5, 2.5, 1.5}, high), 5);
  expect_solid("T-junctions", without_face(block, 5) + roof, in_block);
  expect_solid("and no floor", without_face(without_face(block, 5), 4) + roof, in_block);
  std::mt19937 engine(1);
  const auto jitter = [&](Vertex p) {
    for (double& x : p) x += 1e-8 * static_cast<double>(engine() % 1000);
    return p;
  };
  expect_solid("loose triangles", moved(block, jitter), in_block);
  expect_mask(moved(octahedron({6, 5, 4}, 4.5, 9), jitter), in_octahedron);
}

TEST(Voxelise, AThinPlateOrWireTakesTheNearestCells) {
  for (const double thickness : {0.3, 1e-4}) {
    expect_mask(box({2.5, 2.5, 3.6}, {9.5, 7.5, 3.6 + thickness}),
                in_box({2.5, 2.5, 3.5}, {9.5, 7.5, 4.5}));
  }
  expect_mask(box({1.5, 3.1, 4.2}, {10.5, 3.3, 4.4}), in_box({1.5, 2.5, 3.5}, {10.5, 3.5, 4.5}));
  // A tank, whose walls lie between the centres.
  expect_mask(
      box({1.8, 1.8, 1.8}, {8.2, 7.2, 6.2}) + inside_out(box({1.9, 1.9, 1.9}, {8.1, 7.1, 6.1})),
      [](int x, int y, int z) {
        return in_box({1, 1, 1}, {9, 8, 7})(x, y, z) && !in_box({2, 2, 2}, {8, 7, 6})(x, y, z);
      });
}

TEST(Voxelise, ABodyBetweenTheCentresTakesTheNearestCells) {
  const auto expect_beside_block = [](const Mesh& small, Vertex from, Vertex to) {
    expect_mask(block + small, [&](int x, int y, int z) {
      return in_block(x, y, z) || in_box(from, to)(x, y, z);
    });
  };
  expect_beside_block(box({11.1, 3.3, 4.6}, {11.4, 3.6, 4.9}), {10, 2, 4}, {12, 4, 6});
  expect_beside_block(box({9.7, 3.9, 3.9}, {9.9, 4.1, 4.1}), {9, 3, 3}, {11, 5, 5});
  expect_beside_block(octahedron({11.4, 9.4, 0.4}, 0.55, 1), {10, 8, -1}, {12, 10, 1});
  expect_beside_block(box({11.02, 9.02, 0.5}, {11.92, 9.92, 30}), {10, 8, 0}, {12, 10, 30});
  expect_mask(block + box({-0.9, 3.1, 4.1}, {-0.6, 3.4, 4.4}), in_block);
  expect_mask(block + box({-9, -9, 1}, {-0.1, -0.1, 8}), in_block);
}

TEST(Voxelise, AThinPlateAtASlantHasNoGaps) {
  Field<bool, 3> mask(device(), shape);
  voxelise(mask, moved(box({-30, -30, 4.1}, {30, 30, 4.3}), [](Vertex p) { return turned(p, 1); }));
  const std::vector<bool> cells = mask.read();
  const auto height = [](int k) {
    const std::array at{k % shape[0], k / shape[0] % shape[1], k / shape[0] / shape[1]};
    return turned({1.0 * at[0], 1.0 * at[1], 1.0 * at[2]}, -1)[2] - 4.2;
  };
  constexpr int layer = shape[0] * shape[1];
  for (int k = 0; k < mask.size(); ++k) {
    EXPECT_TRUE(!cells[k] || std::abs(height(k)) < 0.5) << k;
    for (const int next :
         {k % shape[0] + 1 < shape[0] ? k + 1 : k, k % layer + shape[0] < layer ? k + shape[0] : k,
          k + layer < mask.size() ? k + layer : k}) {
      EXPECT_TRUE(height(k) * height(next) >= 0 || cells[k] || cells[next]) << k;
    }
  }
}

TEST(Voxelise, MapCoordinatesKeepTheirPrecision) {
  const Geometry map{.origin = {500000, 5400000, 0}, .spacing = {0.1, 0.1, 0.1}};
  const Mesh wall = box({500000.15, 5400000.35, 0.05}, {500001.05, 5400000.75, 0.65});
  expect_mask(wall, in_box({1.5, 3.5, 0.5}, {10.5, 7.5, 6.5}), map);
  const Mesh in_floats = moved(wall, [](Vertex p) {
    for (double& x : p) x = static_cast<float>(x - 0.01);
    return p;
  });
  Field<bool, 3> mask(device(), shape);
  EXPECT_TRUE(throws_with([&] { voxelise(mask, in_floats, map); }, "no thickness", "binary STL"));
}

class BinaryStl : public Scratch {
 protected:
  Mesh saved(const Mesh& mesh) const {
    std::string bytes(84, '\0');
    for (const auto& triangle : mesh.triangles) {
      std::vector<float> numbers(3);
      for (const Vertex& corner : triangle) {
        for (const double x : corner) numbers.push_back(static_cast<float>(x));
      }
      bytes += bytes_of(numbers) + std::string(2, '\0');
    }
    return load_stl(file_with("mesh.stl", bytes));
  }

  const Geometry map{.origin = {500000.05, 5400000.05, 0.05}, .spacing = {0.1, 0.1, 0.1}};
};

TEST_F(BinaryStl, ThatHasLostDigitsIsRefused) {
  Field<bool, 3> mask(device(), shape);
  const auto refuses = [&](const Mesh& mesh, const Geometry& geometry) {
    return throws_with([&] { voxelise(mask, mesh, geometry); }, "binary STL", "voxelise_test.cpp:");
  };
  for (int k = 0; k < 10; ++k) {
    const double x = 500000 + 0.1 * k, y = 5400000 + 0.1 * k;
    EXPECT_TRUE(refuses(saved(box({500000, y, 0}, {500001, y + 0.4, 1})), map)) << k;
    const Mesh along_y = saved(box({x, y, 0}, {x + 0.4, y + 1, 1}));
    EXPECT_TRUE(refuses(along_y, map)) << k;
    const auto to_origin = [](Vertex p) { return Vertex{p[0] - 500000, p[1] - 5400000, p[2]}; };
    EXPECT_TRUE(refuses(moved(along_y, to_origin), {.spacing = map.spacing})) << k;
  }
}

TEST_F(BinaryStl, ThatIsFineEnoughOrExactIsTaken) {
  expect_mask(saved(box({500000, 5400000, 0}, {500001, 5400001, 1})),
              in_box({-1, -1, -1}, {10, 10, 10}), map);
  const Mesh half_metre = box({500000, 5400000, 0}, {500001, 5400000.5, 1});
  expect_mask(half_metre, in_box({-1, -1, -1}, {10, 5, 10}), map);
  Mesh vouched_for = saved(half_metre);
  vouched_for.rounding = {};
  expect_mask(vouched_for, in_box({-1, -1, -1}, {10, 5, 10}), map);
  expect_mask(saved(box({500003.1, 5400003.1, 0.15}, {500009.1, 5400009.1, 0.45})),
              in_box({1, 1, 1}, {5, 5, 5}),
              {.origin = {500000, 5400000, 0}, .spacing = {2, 2, 0.1}});
  const auto scaled = [](const Mesh& mesh, double by) {
    return moved(mesh, [&](Vertex p) { return Vertex{by * p[0], by * p[1], by * p[2]}; });
  };
  expect_mask(scaled(saved(scaled(block, 1.1)), 1e-9 / 1.1), in_block,
              {.spacing = {1e-9, 1e-9, 1e-9}});
}

TEST(Voxelise, RefusesWhatEnclosesNothingAndWrongUnits) {
  Field<bool, 3> mask(device(), shape);
  const auto refuses = [&](const Mesh& mesh, const Geometry& geometry, const char* cause) {
    return throws_with([&] { voxelise(mask, mesh, geometry); }, cause, "voxelise_test.cpp:");
  };
  EXPECT_TRUE(refuses(block, {.spacing = {1e-6, 1, 1}}, "units"));
  EXPECT_TRUE(refuses(block, {.spacing = {1e3, 1e3, 1e3}}, "units"));
  EXPECT_TRUE(refuses(block + box({11, 1, 1}, {12, 2, 2}), {.spacing = {1e3, 1e3, 1e3}}, "units"));
  const Mesh sheet = only_face(block, 5);
  EXPECT_TRUE(refuses(sheet, {}, "encloses nothing"));
  EXPECT_TRUE(refuses(sheet + inside_out(sheet), {}, "encloses nothing"));
  EXPECT_TRUE(refuses(sheet + only_face(block, 1), {}, "not closed"));
  Mesh valley = octahedron({6, 5, 4}, 4.5, 1);
  valley.triangles.erase(valley.triangles.begin(), valley.triangles.begin() + 4);
  valley = moved(inside_out(valley), [](Vertex p) { return Vertex{p[0], p[1], 3 + p[2] / 4}; });
  EXPECT_TRUE(refuses(valley, {}, "uneven ground"));
}

}  // namespace
}  // namespace heddle::test
