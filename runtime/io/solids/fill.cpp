#include "runtime/io/solids/fill.hpp"

#include <algorithm>

#include "runtime/io/solids/cavities.hpp"

namespace heddle::detail::solids {
namespace {

std::int64_t first_cell_from(std::int64_t depth) {
  return (depth + units_per_cell - 1) >> fraction_bits;
}

class Filler {
 public:
  Filler(const Bodies& bodies, const Extents& shape, std::span<const std::vector<Ray>> rays)
      : bodies_(bodies),
        shape_(shape),
        rays_(rays),
        is_cavity_(find_cavities(bodies.list, rays)),
        is_met_(bodies.list.size()),
        cells_(shape[0] * shape[1] * shape[2]) {}

  std::vector<std::uint8_t> fill() && {
    for (int axis = 0; axis < 3; ++axis) {
      for (const Ray& ray : rays_[axis]) vote(ray, axis);
    }
    for (int axis = 0; axis < 3; ++axis) {
      for (const Ray& ray : rays_[axis]) keep_walls(ray, axis);
    }
    for (std::size_t k = 0; k < bodies_.list.size(); ++k) {
      if (!is_cavity_[k] && slips_between_rays(k)) keep_edges(bodies_.list[k]);
    }
    for (std::uint8_t& cell : cells_) cell = cell > tie;
    return std::move(cells_);
  }

 private:
  /// What each of a cell's three rays adds. One that finds it outside adds nothing.
  static constexpr std::uint8_t unsure = 1, inside = 2, tie = 3 * unsure;
  /// Stands for a cell that is solid although its centre is not.
  static constexpr std::uint8_t kept = 3 * inside + 1;

  /// Calls `visit(entry, exit)` for each stretch of the ray that is solid.
  template <class Visit>
  void for_each_stretch(const Ray& ray, const Visit& visit) const {
    if (ray.leaks) return;
    const Passage* entry = nullptr;
    int layers = 0;
    for (const Passage& passage : ray.passages) {
      layers += passage.enters != is_cavity_[passage.body] ? 1 : -1;
      if (layers > 0 && entry == nullptr) {
        entry = &passage;
      } else if (layers <= 0 && entry != nullptr) {
        visit(*entry, passage);
        entry = nullptr;
      }
    }
  }

  void vote(const Ray& ray, int axis) {
    const std::int64_t stride = stride_of(shape_, axis);
    const auto add = [&](std::int64_t begin, std::int64_t end, std::uint8_t amount) {
      end = std::min(end, shape_[axis]);
      for (std::int64_t k = std::max<std::int64_t>(begin, 0); k < end; ++k) {
        cells_[ray.first_cell + k * stride] += amount;
      }
    };
    if (ray.leaks) add(0, shape_[axis], unsure);
    for_each_stretch(ray, [&](const Passage& entry, const Passage& exit) {
      add(first_cell_from(entry.depth), first_cell_from(exit.depth), inside);
    });
  }

  /// Whether the faces are within 15 degrees of parallel. Otherwise the ray grazes a body.
  bool is_wall(const Passage& entry, const Passage& exit, int axis) const {
    if (entry.face == nullptr || exit.face == nullptr) return false;
    if (entry.body != exit.body && entry.depth == exit.depth) return false;  // a cavity's mouth
    const Point a = area_vector(bodies_.points, *entry.face);
    const Point b = area_vector(bodies_.points, *exit.face);
    return sign_of(a[axis] * b[axis]) * dot(a, b) > 0.966 * length(a) * length(b);
  }

  /// No two neighbours may both be empty with a wall between them.
  void keep_walls(const Ray& ray, int axis) {
    const auto cell = [&](std::int64_t k) {
      return k >= 0 && k < shape_[axis] ? &cells_[ray.first_cell + k * stride_of(shape_, axis)]
                                        : nullptr;
    };
    const auto holds_centre = [&](std::int64_t k) {
      return cell(k) != nullptr && *cell(k) > tie && *cell(k) != kept;
    };
    for_each_stretch(ray, [&](const Passage& entry, const Passage& exit) {
      const std::int64_t next = first_cell_from(entry.depth);
      const bool is_thin = next == first_cell_from(exit.depth);
      if (is_thin && !is_wall(entry, exit, axis)) return;
      for (const Passage& passage : std::span(&entry, &exit + 1)) is_met_[passage.body] = true;
      if (!is_thin || holds_centre(next - 1) || holds_centre(next)) return;
      std::uint8_t* const nearest =
          cell((std::int64_t{entry.depth} + exit.depth + units_per_cell) >> (fraction_bits + 1));
      if (nearest != nullptr) *nearest = kept;
    });
  }

  /// Whether it is a wire, a speck, or anything else that is too thin to have got a cell.
  bool slips_between_rays(std::size_t body) const {
    const Measures& size = bodies_.list[body].measures;
    for (int axis = 0; axis < 3; ++axis) {
      if (size.high[axis] < -1 || size.low[axis] > static_cast<double>(shape_[axis])) return false;
    }
    const double longest = size.longest_side();
    if (longest >= 2 && size.area <= 3 * longest) return true;
    return bodies_.list[body].is_closed &&
           (longest < 1 || (!is_met_[body] && 3 * std::abs(size.volume) < size.area));
  }

  void keep_edges(const Body& body) {
    for (const auto uses : EdgeList(body.faces)) {
      const Point from = bodies_.points[uses[0].edge.from];
      const Point along = bodies_.points[uses[0].edge.to] - from;
      const int steps = 1 + static_cast<int>(2 * length(along));
      for (int step = 0; step < steps; ++step) {
        keep_cell_at(from + (step + 0.5) / steps * along, body.measures);
      }
    }
  }

  /// The nearest cell within the body's box, or to its middle where that is thinner than a cell.
  void keep_cell_at(const Point& point, const Measures& body) {
    std::int64_t cell = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double low = body.low[axis], high = body.high[axis];
      const std::int64_t k = std::llround(
          high - low < 1 ? (low + high) / 2
                         : std::min(std::max(point[axis], std::ceil(low)), std::ceil(high) - 1));
      if (k < 0 || k >= shape_[axis]) return;
      cell += k * stride_of(shape_, axis);
    }
    cells_[cell] = kept;
  }

  const Bodies& bodies_;
  Extents shape_;
  std::span<const std::vector<Ray>> rays_;
  std::vector<bool> is_cavity_;
  std::vector<bool> is_met_;  // by a ray, in a wall or in a stretch that holds a centre
  std::vector<std::uint8_t> cells_;
};

}  // namespace

std::vector<std::uint8_t> fill_cells(const Bodies& bodies, const Extents& shape,
                                     std::span<const std::vector<Ray>> rays) {
  return Filler(bodies, shape, rays).fill();
}

}  // namespace heddle::detail::solids
