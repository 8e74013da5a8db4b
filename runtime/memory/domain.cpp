#include "elements/domain.hpp"

#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <heddle/runtime/domain.hpp>

#include "elements/fail.hpp"

namespace heddle {

Axis::Axis(detail::AxisCells cells)
    : handle_(std::make_shared<detail::AxisCells>(std::move(cells))) {}

Axis::Axis(std::int64_t cells, double low, double high, detail::Where where)
    : Axis(detail::AxisCells{cells, low, high}) {
  if (cells < 1 || cells > detail::max_offset)
    detail::fail(where, "an Axis has from 1 to {} cells, not {}", detail::max_offset, cells);
  if (!(low < high) || !std::isnormal(handle_->spacing()))
    detail::fail(where, "an Axis needs finite ends that rise, not {} and {}", low, high);
}

Axis Axis::stretched(std::vector<double> faces, detail::Where where) {
  if (faces.size() < 2) detail::fail(where, "an Axis needs 2 faces or more, not {}", faces.size());
  for (std::size_t face = 1; face < faces.size(); ++face) {
    const double width = faces[face] - faces[face - 1];
    if (width > 0 && std::isnormal(width)) continue;
    detail::fail(where, "the faces of an Axis are finite and rise, but face {} is at {} after {}",
                 face, faces[face], faces[face - 1]);
  }
  detail::AxisCells cells{std::ssize(faces) - 1, faces.front(), faces.back()};
  cells.digest = boost::hash_value(faces);
  cells.faces = std::move(faces);
  return Axis(std::move(cells));
}

Axis Axis::periodic() const {
  detail::AxisCells cells = *handle_;
  cells.is_periodic = true;
  return Axis(std::move(cells));
}

namespace detail {

Staggering centres_of(std::span<const Axis> axes) {
  std::vector<std::shared_ptr<const AxisCells>> cells;
  for (const Axis& axis : axes) cells.push_back(Inside::handle(axis));
  return {std::make_shared<DomainCells>(std::move(cells))};
}

Staggering staggered_along(Staggering centres, int axis, bool others, Where where) {
  const auto rank = static_cast<int>(centres.domain->axes.size());
  if (axis < 0 || axis >= rank)
    fail(where, "a Domain of {} has no axis {}", describe(shape_at(centres)), axis);
  centres.shifted_axes = static_cast<std::uint8_t>((1 << axis) ^ (others ? (1 << rank) - 1 : 0));
  return centres;
}

std::int64_t extent_at(const Staggering& place, int axis) { return shape_at(place)[axis]; }

}  // namespace detail
}  // namespace heddle
