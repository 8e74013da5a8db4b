#include "runtime/io/solids/cracks.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <unordered_map>

namespace heddle::detail::solids {
namespace {

using Bucket = std::array<std::int64_t, 3>;

Bucket bucket_of(const Point& point, double side) {
  const auto place = [&](int axis) { return std::llround(point[axis] / side); };
  return {place(0), place(1), place(2)};
}

bool runs_beside(const Points& points, const Edge& edge, const Edge& other, double widest) {
  const Point own = points[edge.to] - points[edge.from];
  const Point along = points[other.to] - points[other.from];
  const Point middle = points[edge.from] + 0.5 * own - points[other.from];
  const double share = std::clamp(dot(middle, along) / dot(along, along), 0.0, 1.0);
  const Point gap = middle - share * along;
  // A chord of 45 degrees strays a tenth of its length from the arc.
  return std::abs(dot(own, along)) > 0.9 * length(own) * length(along) &&
         std::abs(dot(gap, along)) <= 0.1 * length(own) * length(along) &&
         length(gap) <= std::min(widest, 0.1 * std::max(length(own), length(along)));
}

}  // namespace

std::vector<std::vector<std::size_t>> edges_beside(const Points& points, const Edges& edges) {
  if (edges.empty()) return {};
  double total = 0;
  for (const Edge& edge : edges) total += length(points[edge.to] - points[edge.from]);
  // With buckets of the mean length, an edge passes through a few on average.
  const double side = std::max(total / static_cast<double>(edges.size()), 1e-3);
  std::unordered_map<Bucket, std::vector<std::size_t>, boost::hash<Bucket>> buckets;
  for (std::size_t k = 0; k < edges.size(); ++k) {
    const Point from = points[edges[k].from], along = points[edges[k].to] - from;
    const int steps = 1 + static_cast<int>(length(along) / side);
    for (int step = 0; step < steps; ++step) {
      auto& bucket = buckets[bucket_of(from + (step + 0.5) / steps * along, side)];
      if (bucket.empty() || bucket.back() != k) bucket.push_back(k);
    }
  }

  std::vector<std::vector<std::size_t>> beside(edges.size());
  for (std::size_t k = 0; k < edges.size(); ++k) {
    const auto [x, y, z] = bucket_of(0.5 * (points[edges[k].from] + points[edges[k].to]), side);
    for (int near = 0; near < 27; ++near) {
      const auto found = buckets.find({x + near % 3 - 1, y + near / 3 % 3 - 1, z + near / 9 - 1});
      if (found == buckets.end()) continue;
      for (const std::size_t other : found->second) {
        if (other != k && runs_beside(points, edges[k], edges[other], std::min(0.5, side / 2))) {
          beside[k].push_back(other);
        }
      }
    }
  }
  return beside;
}

}  // namespace heddle::detail::solids
