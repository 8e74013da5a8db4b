#include "runtime/io/solids/rays.hpp"

#include <algorithm>
#include <tuple>

namespace heddle::detail::solids {
namespace {

struct Crossing {
  std::int64_t first_cell;
  std::uint32_t body;
  std::int32_t depth;
  const Face* face;
  int facing;  // 1 or -1
};

using Triple = std::array<std::int64_t, 3>;

/// A triangle as the rays along an axis see it: `u` and `v` run across them.
class Shadow {
 public:
  Shadow(const Points& points, const Face& face, int axis) {
    for (int k = 0; k < 3; ++k) {
      const Point& corner = points[face[k]];
      u_[k] = std::llround(corner[(axis + 1) % 3] * units_per_cell);
      v_[k] = std::llround(corner[(axis + 2) % 3] * units_per_cell);
      depth_[k] = std::llround(corner[axis] * units_per_cell);
    }
    area_ = (u_[1] - u_[0]) * (v_[2] - v_[0]) - (v_[1] - v_[0]) * (u_[2] - u_[0]);
  }

  int facing() const { return area_ > 0 ? 1 : -1; }

  /// Calls `hit(i, j, depth)` for each of the rays that crosses it.
  template <class Hit>
  void for_each_hit(std::int64_t count_u, std::int64_t count_v, const Hit& hit) const {
    if (area_ == 0) return;
    const std::int64_t last_row = std::min(std::ranges::max(v_) >> fraction_bits, count_v - 1);
    for (std::int64_t j = first_from(std::ranges::min(v_)); j <= last_row; ++j) {
      const auto [low, high] = span_of_row(units_per_cell * j);
      const std::int64_t last = std::min(high >> fraction_bits, count_u - 1);
      for (std::int64_t i = first_from(low); i <= last; ++i) {
        Triple weights{};
        if (covers(units_per_cell * i, units_per_cell * j, weights)) hit(i, j, depth_at(weights));
      }
    }
  }

 private:
  static std::int64_t first_from(std::int64_t units) {
    return std::max<std::int64_t>((units + units_per_cell - 1) >> fraction_bits, 0);
  }

  /// A little more than the triangle covers at this `v`.
  std::pair<std::int64_t, std::int64_t> span_of_row(std::int64_t v) const {
    std::int64_t low = std::ranges::max(u_), high = std::ranges::min(u_);
    for (int from = 0; from < 3; ++from) {
      const int to = (from + 1) % 3;
      if (v_[from] == v_[to] || (v - v_[from]) * (v - v_[to]) > 0) continue;
      const std::int64_t u = u_[from] + (u_[to] - u_[from]) * (v - v_[from]) / (v_[to] - v_[from]);
      low = std::min(low, u - 1);
      high = std::max(high, u + 1);
    }
    return {low, high};
  }

  bool covers(std::int64_t u, std::int64_t v, Triple& weights) const {
    for (int k = 0; k < 3; ++k) {
      const int from = (k + 1) % 3, to = (k + 2) % 3;
      const std::int64_t du = facing() * (u_[to] - u_[from]), dv = facing() * (v_[to] - v_[from]);
      weights[k] = du * (v - v_[from]) - dv * (u - u_[from]);
      // A ray on an edge counts as if moved a little along u, and far less along v.
      const bool owns_edge = dv < 0 || (dv == 0 && du > 0);
      if (weights[k] < 0 || (weights[k] == 0 && !owns_edge)) return false;
    }
    return true;
  }

  std::int32_t depth_at(const Triple& weights) const {
    const auto rise = [&](int k) {
      return static_cast<double>(weights[k]) * static_cast<double>(depth_[k] - depth_[0]);
    };
    const double height = (rise(1) + rise(2)) / static_cast<double>(std::abs(area_));
    return static_cast<std::int32_t>(depth_[0] + std::llround(height));
  }

  Triple u_{}, v_{}, depth_{};
  std::int64_t area_ = 0;
};

std::vector<Crossing> crossings_of(const Bodies& bodies, const Extents& shape, int axis) {
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  std::vector<Crossing> crossings;
  for (std::uint32_t body = 0; body < bodies.list.size(); ++body) {
    const auto add = [&](const Face& face, const Face* kept) {
      const Shadow shadow(bodies.points, face, axis);
      shadow.for_each_hit(shape[u], shape[v], [&](auto i, auto j, std::int32_t depth) {
        const std::int64_t first_cell = i * stride_of(shape, u) + j * stride_of(shape, v);
        crossings.push_back({first_cell, body, depth, kept, shadow.facing()});
      });
    };
    for (const Face& face : bodies.list[body].faces) add(face, &face);
    for (const Face& lid : bodies.list[body].lids) add(lid, nullptr);
  }
  std::stable_sort(crossings.begin(), crossings.end(), [](const Crossing& a, const Crossing& b) {
    return std::tie(a.first_cell, a.body, a.depth) < std::tie(b.first_cell, b.body, b.depth);
  });
  return crossings;
}

/// Crossings that cancel go by the winding number, which joins parts that overlap. If they do not,
/// some faces are flipped, and they go by parity.
void pass_through_body(Ray& ray, std::span<const Crossing> crossings) {
  int total = 0;
  for (const Crossing& crossing : crossings) total += crossing.facing;
  if (total % 2 != 0) {
    ray.leaks = true;
    return;
  }
  const auto is_inside = [&](int winding) { return (total == 0 ? winding : winding % 2) != 0; };
  int winding = 0;
  for (const Crossing& crossing : crossings) {
    const bool was_inside = is_inside(winding);
    winding += crossing.facing;
    if (is_inside(winding) != was_inside) {
      ray.passages.push_back({crossing.depth, crossing.body, crossing.face, !was_inside});
    }
  }
}

}  // namespace

std::vector<Ray> cast_rays(const Bodies& bodies, const Extents& shape, int axis) {
  const std::vector<Crossing> crossings = crossings_of(bodies, shape, axis);
  std::vector<Ray> rays;
  for (auto first = crossings.begin(); first != crossings.end();) {
    const auto end = std::find_if(first, crossings.end(), [&](const Crossing& next) {
      return next.first_cell != first->first_cell || next.body != first->body;
    });
    if (rays.empty() || rays.back().first_cell != first->first_cell) {
      rays.push_back({first->first_cell, false, {}});
    }
    pass_through_body(rays.back(), {first, end});
    first = end;
  }
  for (Ray& ray : rays) std::ranges::stable_sort(ray.passages, {}, &Passage::depth);
  return rays;
}

}  // namespace heddle::detail::solids
