// Which cells of a field lie around each point, and with what weights.
#pragma once

#include <vector>

#include "elements/grid.hpp"

namespace heddle::detail::points {

/// What the weights depend on.
struct Frame {
  explicit Frame(const View& field);

  Shape shape;
  std::array<bool, max_rank> wraps{};
  /// How far the faces lie beyond the outermost cells.
  std::array<double, max_rank> margins{};

  bool operator==(const Frame&) const = default;
};

struct Weight {
  std::int64_t point = 0;
  Coordinates cell{};
  double weight = 0;
};

/// By point. None is 0, and a point has each cell once. Between the outermost cell and a face, that
/// cell takes all. Throws if a point lies outside.
std::vector<Weight> weights_of(std::span<const double> coordinates, const View& field, Where where);

}  // namespace heddle::detail::points
