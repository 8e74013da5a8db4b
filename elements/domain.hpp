// The geometry of a staggered grid.
#pragma once

#include <heddle/elements/element.hpp>
#include <heddle/elements/staggering.hpp>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "elements/shape.hpp"

namespace heddle::detail {

struct AxisCells {
  std::int64_t cells = 0;
  double low = 0;
  double high = 0;
  bool is_periodic = false;
  std::vector<double> faces = {};  // only if it is stretched
  std::uint64_t digest = 0;        // of those

  bool is_stretched() const { return !faces.empty(); }
  /// The mean, if it is stretched.
  double spacing() const { return (high - low) / static_cast<double>(cells); }
  std::int64_t extent(bool on_faces) const { return cells + (on_faces && !is_periodic ? 1 : 0); }
  /// Face `i` lies before centre `i`. Beyond a wall the cells are mirrored.
  double position(std::int64_t i, bool on_faces) const;
  bool operator==(const AxisCells&) const = default;
};

struct DomainCells {
  explicit DomainCells(std::vector<std::shared_ptr<const AxisCells>> all) : axes(std::move(all)) {}

  std::vector<std::shared_ptr<const AxisCells>> axes;

  /// The numbers that kernels read along an axis: by device, type, axis, content and order.
  using TableKey = std::tuple<const void*, Type, int, int, int>;
  mutable std::map<TableKey, ViewRef> tables;
  mutable std::mutex mutex;
};

inline const AxisCells& axis_of(const Staggering& place, int axis) {
  return *place.domain->axes[axis];
}
Shape shape_at(const Staggering& place);
/// Such as "on the faces across axis 0".
std::string describe(const Staggering& place);

/// Throws if both have a place, and not the same.
void check_same_place(const View& a, const View& b, Where where = {});

/// How much of the value at each point the polynomial through them all has at `x`.
std::vector<double> interpolation_weights(std::span<const double> points, double x);

}  // namespace heddle::detail
