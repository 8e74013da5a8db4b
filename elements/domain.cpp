#include "elements/domain.hpp"

#include <algorithm>
#include <bit>

#include "elements/fail.hpp"
#include "elements/grid.hpp"

namespace heddle::detail {
namespace {

bool have_same_axes(const DomainCells& a, const DomainCells& b) {
  return std::ranges::equal(a.axes, b.axes, [](const auto& first, const auto& second) {
    return first == second || *first == *second;
  });
}

std::string with_place(const View& view) {
  const bool is_moved = view.staggering != view.grid->staggering;
  return fmt::format("{}{} lives {}", is_moved ? "an expression of " : "", describe(*view.grid),
                     describe(view.staggering));
}

}  // namespace

bool Staggering::operator==(const Staggering& other) const {
  return shifted_axes == other.shifted_axes &&
         (domain == other.domain ||
          (domain && other.domain && have_same_axes(*domain, *other.domain)));
}

double AxisCells::position(std::int64_t i, bool on_faces) const {
  if (!on_faces) return (position(i, true) + position(i + 1, true)) / 2;
  if (i == cells) return high;
  if (!is_stretched()) return low + static_cast<double>(i) * spacing();
  const std::int64_t turns = floor_div(i, cells), face = floor_mod(i, cells);
  const double moved = static_cast<double>(turns) * (high - low);
  if (is_periodic || turns % 2 == 0) return faces[face] + moved;
  return low + moved + (high - faces[cells - face]);
}

Shape shape_at(const Staggering& place) {
  Shape shape{static_cast<int>(place.domain->axes.size())};
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.extents[axis] = axis_of(place, axis).extent(place.is_on_faces(axis));
  return shape;
}

std::string describe(const Staggering& place) {
  const std::uint8_t axes = place.shifted_axes;
  if (axes == 0) return "at the cell centres";
  if (std::has_single_bit(axes))
    return fmt::format("on the faces across axis {}", std::countr_zero(axes));
  if (std::popcount(axes) == std::ssize(place.domain->axes)) return "on the nodes";
  return fmt::format("on the edges along axis {}", std::countr_one(axes));
}

void check_same_place(const View& a, const View& b, Where where) {
  if (!a.staggering || !b.staggering || a.staggering == b.staggering) return;
  if (!have_same_axes(*a.staggering.domain, *b.staggering.domain)) {
    fail(where, "domains differ: {} and {} lie in Domains whose axes are not the same",
         describe(*a.grid), describe(*b.grid));
  }
  fail(where, "places differ: {}, and {}; move one with average() or difference()", with_place(a),
       with_place(b));
}

std::vector<double> interpolation_weights(std::span<const double> points, double x) {
  std::vector<double> weights;
  for (const double& point : points) {
    // Sixteen lengths in any units stay within this type's range.
    long double above = 1, below = 1;
    for (const double& other : points) {
      if (&other == &point) continue;
      above *= x - other;
      below *= point - other;
    }
    weights.push_back(static_cast<double>(above / below));
  }
  return weights;
}

}  // namespace heddle::detail
