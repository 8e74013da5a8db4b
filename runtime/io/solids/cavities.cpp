#include "runtime/io/solids/cavities.hpp"

#include <map>

namespace heddle::detail::solids {
namespace {

/// How far the rays run within one body.
struct Lengths {
  std::int64_t own = 0;
  std::map<std::uint32_t, std::int64_t> shared;  // with each larger body
};

void add_lengths(std::vector<Lengths>& lengths, const Ray& ray) {
  std::vector<std::uint32_t> within;
  std::int64_t depth = 0;
  for (const Passage& passage : ray.passages) {
    for (const std::uint32_t body : within) {
      lengths[body].own += passage.depth - depth;
      for (const std::uint32_t other : within) {
        if (other < body) lengths[body].shared[other] += passage.depth - depth;
      }
    }
    depth = passage.depth;
    if (passage.enters) {
      within.push_back(passage.body);
    } else {
      std::erase(within, passage.body);
    }
  }
}

/// The rays see only what lies in line with the grid.
bool could_hold(const Measures& outer, const Measures& inner) {
  constexpr double slack = 0.01;
  for (int axis = 0; axis < 3; ++axis) {
    if (inner.low[axis] < outer.low[axis] - slack || inner.high[axis] > outer.high[axis] + slack) {
      return false;
    }
  }
  return std::abs(inner.volume) < (1 - 1e-5) * std::abs(outer.volume);
}

}  // namespace

std::vector<bool> find_cavities(const std::vector<Body>& bodies,
                                std::span<const std::vector<Ray>> rays) {
  std::vector<Lengths> lengths(bodies.size());
  for (const std::vector<Ray>& along_axis : rays) {
    for (const Ray& ray : along_axis) {
      if (!ray.leaks) add_lengths(lengths, ray);
    }
  }
  std::vector<bool> is_cavity(bodies.size());
  for (std::size_t k = 0; k < bodies.size(); ++k) {
    // The smallest that holds it comes last, and decides.
    for (const auto& [outer, shared] : lengths[k].shared) {
      // A ray that enters and leaves a body through holes does not see it.
      const std::int64_t slack = lengths[k].own / (bodies[outer].is_closed ? 1000 : 10);
      const bool is_within = shared >= lengths[k].own - slack &&
                             could_hold(bodies[outer].measures, bodies[k].measures);
      if (is_within)
        is_cavity[k] = !is_cavity[outer] && bodies[k].facing * bodies[outer].facing < 1;
    }
  }
  return is_cavity;
}

}  // namespace heddle::detail::solids
