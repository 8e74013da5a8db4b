// Triangles that share numbered corners. Lengths are in cells.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace heddle::detail::solids {

using Point = std::array<double, 3>;
using Points = std::vector<Point>;
/// Its front is the side from which the corners run anticlockwise.
using Face = std::array<std::uint32_t, 3>;
using Faces = std::vector<Face>;

struct Edge {
  std::uint32_t from, to;
};
using Edges = std::vector<Edge>;

inline Point operator+(const Point& a, const Point& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Point operator-(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Point operator*(double s, const Point& a) { return {s * a[0], s * a[1], s * a[2]}; }
inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Point& a) { return std::sqrt(dot(a, a)); }
inline int sign_of(double x) { return (x > 0) - (x < 0); }

inline Face reversed(const Face& face) { return {face[0], face[2], face[1]}; }
/// It points to the front, and its length is the area.
Point area_vector(const Points& points, const Face& face);
/// That of the cone from `apex`, which is positive if the face looks away from it.
double cone_volume(const Points& points, const Face& face, const Point& apex);

struct Measures {
  double area = 0;
  Point net_area{};   // 0 if the faces are closed
  double volume = 0;  // negative if they look inwards
  Point low{}, high{};

  double longest_side() const;
};
Measures measure(const Points& points, const Faces& faces);

/// Numbers the distinct ones of `corners`, of which each three are a triangle, and keeps only
/// those. A triangle that has a corner twice is left out.
Faces weld(Points& corners);

/// One face's part in an edge.
struct EdgeUse {
  Edge edge;  // from the lower number to the higher
  std::uint32_t face;
  bool is_forward;  // whether the face runs along it that way
};

/// The edges of some faces, each with all its uses.
class EdgeList {
 public:
  explicit EdgeList(const Faces& faces);
  EdgeList(const EdgeList&) = delete;
  EdgeList& operator=(const EdgeList&) = delete;

  auto begin() const { return edges_.begin(); }
  auto end() const { return edges_.end(); }
  /// The edges whose uses do not cancel, directed as the faces run. A closed surface has none.
  Edges rim() const;

 private:
  std::vector<EdgeUse> uses_;
  std::vector<std::span<const EdgeUse>> edges_;
};

Point middle_of(const Points& points, const Edges& edges);

/// Sorts the numbers below a count into sets.
class Sets {
 public:
  explicit Sets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), std::size_t{0});
  }

  /// The member that stands for its set.
  std::size_t leader(std::size_t member);
  void join(std::size_t a, std::size_t b) { parents_[leader(a)] = leader(b); }

  /// `items`, of which there is one for each number, set by set.
  template <class Item>
  std::vector<std::vector<Item>> divide(std::vector<Item> items) {
    std::vector<std::vector<Item>> sets(items.size());
    for (std::size_t k = 0; k < items.size(); ++k) sets[leader(k)].push_back(std::move(items[k]));
    std::erase_if(sets, [](const auto& set) { return set.empty(); });
    return sets;
  }

 private:
  std::vector<std::size_t> parents_;
};

}  // namespace heddle::detail::solids
