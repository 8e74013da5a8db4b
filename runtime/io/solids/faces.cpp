#include "runtime/io/solids/faces.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <unordered_map>

namespace heddle::detail::solids {

Point area_vector(const Points& points, const Face& face) {
  return 0.5 * cross(points[face[1]] - points[face[0]], points[face[2]] - points[face[0]]);
}

double cone_volume(const Points& points, const Face& face, const Point& apex) {
  return dot(area_vector(points, face), points[face[0]] - apex) / 3;
}

double Measures::longest_side() const { return std::ranges::max(high - low); }

Measures measure(const Points& points, const Faces& faces) {
  if (faces.empty()) return {};
  const Point apex = points[faces[0][0]];
  Measures all{.low = apex, .high = apex};
  for (const Face& face : faces) {
    const Point area = area_vector(points, face);
    all.area += length(area);
    all.net_area = all.net_area + area;
    all.volume += cone_volume(points, face, apex);
    for (std::size_t k = 0; k < 9; ++k) {
      all.low[k % 3] = std::min(all.low[k % 3], points[face[k / 3]][k % 3]);
      all.high[k % 3] = std::max(all.high[k % 3], points[face[k / 3]][k % 3]);
    }
  }
  return all;
}

Faces weld(Points& corners) {
  std::unordered_map<Point, std::uint32_t, boost::hash<Point>> numbers;
  Points distinct;
  Faces faces(corners.size() / 3);
  for (std::size_t k = 0; k < corners.size(); ++k) {
    const auto [entry, is_new] =
        numbers.try_emplace(corners[k], static_cast<std::uint32_t>(distinct.size()));
    if (is_new) distinct.push_back(corners[k]);
    faces[k / 3][k % 3] = entry->second;
  }
  std::erase_if(faces, [](const Face& f) { return f[0] == f[1] || f[1] == f[2] || f[2] == f[0]; });
  corners = std::move(distinct);
  return faces;
}

EdgeList::EdgeList(const Faces& faces) {
  uses_.reserve(3 * faces.size());
  for (std::uint32_t face = 0; face < faces.size(); ++face) {
    for (std::size_t k = 0; k < 3; ++k) {
      const std::uint32_t from = faces[face][k], to = faces[face][(k + 1) % 3];
      uses_.push_back({{std::min(from, to), std::max(from, to)}, face, from < to});
    }
  }
  const auto key = [](const EdgeUse& use) {
    return std::uint64_t{use.edge.from} << 32 | use.edge.to;
  };
  std::stable_sort(uses_.begin(), uses_.end(),
                   [&](const EdgeUse& a, const EdgeUse& b) { return key(a) < key(b); });
  for (std::size_t first = 0, k = 1; k <= uses_.size(); ++k) {
    if (k < uses_.size() && key(uses_[k]) == key(uses_[first])) continue;
    edges_.emplace_back(&uses_[first], k - first);
    first = k;
  }
}

Edges EdgeList::rim() const {
  Edges rim;
  for (const auto uses : edges_) {
    int surplus = 0;
    for (const EdgeUse& use : uses) surplus += use.is_forward ? 1 : -1;
    const auto [from, to] = uses[0].edge;
    rim.insert(rim.end(), std::abs(surplus), surplus > 0 ? Edge{from, to} : Edge{to, from});
  }
  return rim;
}

Point middle_of(const Points& points, const Edges& edges) {
  // Relative to one of them, so that a coordinate that all share stays exact.
  const Point first = points[edges[0].from];
  Point sum{};
  for (const Edge& edge : edges)
    sum = sum + (points[edge.from] - first) + (points[edge.to] - first);
  return first + 0.5 / static_cast<double>(edges.size()) * sum;
}

std::size_t Sets::leader(std::size_t member) {
  while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
  return member;
}

}  // namespace heddle::detail::solids
