#include "runtime/points/weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "elements/fail.hpp"

namespace heddle::detail::points {
namespace {

/// Splits each of the weights from `first` on between the two cells along an axis.
void split_along(int axis, double coordinate, const Frame& frame, std::vector<Weight>& weights,
                 std::size_t first) {
  const std::int64_t extent = frame.shape[axis];
  const double at = frame.wraps[axis]
                        ? std::fmod(coordinate, static_cast<double>(extent))
                        : std::clamp(coordinate, 0.0, static_cast<double>(extent - 1));
  const double fraction = at - std::floor(at);
  // The fraction is 1 for a coordinate just below 0.
  const std::int64_t low = static_cast<std::int64_t>(std::floor(at)) + (fraction == 1 ? 1 : 0);
  const bool is_between = fraction > 0 && fraction < 1 && extent > 1;
  for (std::size_t k = first, end = weights.size(); k < end; ++k) {
    weights[k].cell[axis] = floor_mod(low, extent);
    if (!is_between) continue;
    Weight high = weights[k];
    high.cell[axis] = floor_mod(low + 1, extent);
    high.weight *= fraction;
    weights[k].weight *= 1 - fraction;
    weights.push_back(high);
  }
}

}  // namespace

Frame::Frame(const View& field) : shape(field.shape) {
  const Grid& grid = *field.grid;
  margins.fill(0.5);
  for (int along = 0; along < grid.shape.rank; ++along) {
    const auto [axis, origin, step] = field.placement.axes[along];
    if (axis < 0 || origin != 0 || shape[axis] != grid.shape[along]) continue;
    wraps[axis] = grid.rule(along, Side::low).kind == BoundaryKind::periodic &&
                  grid.rule(along, Side::high).kind == BoundaryKind::periodic;
    if (grid.has_wall_cells(along)) margins[axis] = 0;
  }
}

std::vector<Weight> weights_of(std::span<const double> coordinates, const View& field,
                               Where where) {
  const Frame frame(field);
  const int rank = frame.shape.rank;
  if (frame.shape.cells() == 0) fail(where, "{} has no cells for the points", describe(field));
  std::vector<Weight> weights;
  for (std::int64_t point = 0; point < std::ssize(coordinates) / rank; ++point) {
    const auto own = coordinates.subspan(point * rank, rank);
    const std::size_t first = weights.size();
    weights.push_back({point, {}, 1});
    for (int axis = 0; axis < rank; ++axis) {
      const double low = 0 - frame.margins[axis];
      const double high = static_cast<double>(frame.shape[axis] - 1) + frame.margins[axis];
      if (!frame.wraps[axis] && (own[axis] < low || own[axis] > high)) {
        fail(where,
             "point {}, at ({}), lies outside {}, whose faces along axis {} are at {} and {}",
             point, fmt::join(own, ", "), describe(field), axis, low, high);
      }
      split_along(axis, own[axis], frame, weights, first);
    }
  }
  return weights;
}

}  // namespace heddle::detail::points
