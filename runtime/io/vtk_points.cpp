#include "runtime/io/vtk_points.hpp"

#include <optional>

#include "elements/domain.hpp"
#include "elements/grid.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/file.hpp"

namespace heddle::detail {
namespace {

struct PointsInDomain {
  VtkPoints points;  // with both descriptions
  bool are_equally_spaced = true;
};

/// A region lies where its cells do in the whole field.
std::optional<PointsInDomain> points_in_domain(const View& view) {
  const Staggering& place = view.grid->staggering;
  if (!place) return std::nullopt;
  PointsInDomain found;
  auto& [geometry, coordinates] = found.points;
  for (int axis = 0; axis < view.grid->shape.rank; ++axis) {
    const auto [source, origin, step] = view.placement.axes[axis];
    if (source < 0) continue;
    const AxisCells& cells = axis_of(place, axis);
    for (std::int64_t i = 0; i < view.shape[source]; ++i)
      coordinates[source].push_back(cells.position(origin + step * i, place.is_on_faces(axis)));
    geometry.origin[source] = coordinates[source].front();
    geometry.spacing[source] = cells.spacing() * static_cast<double>(step);
    found.are_equally_spaced = found.are_equally_spaced && !cells.is_stretched();
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (axis >= view.shape.rank) coordinates[axis] = {0};
    if (coordinates[axis].empty()) return std::nullopt;  // a broadcast
  }
  return found;
}

std::optional<PointsInDomain> common_points(const std::string& path, const FieldList& fields,
                                            Where where) {
  std::optional<PointsInDomain> common;
  const Named* first = nullptr;
  for (const Named& field : fields) {
    std::optional<PointsInDomain> own = points_in_domain(*field.leaves[0]);
    if (!own) continue;
    if (!common) {
      common = std::move(own);
      first = &field;
    } else if (own->points.coordinates != common->points.coordinates) {
      check_same_place(*first->leaves[0], *field.leaves[0], where);
      cannot_write(path, "{} and {} lie at different points", label_of(*first), label_of(field));
    }
  }
  return common;
}

}  // namespace

VtkPoints listed_points_of(const std::string& path, const FieldList& fields, Where where) {
  std::optional<PointsInDomain> common = common_points(path, fields, where);
  if (!common) cannot_write(path, "{} lives in no Domain: use save_vti", label_of(fields[0]));
  return std::move(common->points);
}

VtkPoints points_of(const std::string& path, const FieldList& fields, const Geometry& geometry,
                    Where where) {
  const std::optional<PointsInDomain> common = common_points(path, fields, where);
  const bool is_given =
      geometry.origin != Geometry().origin || geometry.spacing != Geometry().spacing;
  if (!common || is_given) return {geometry};
  return common->are_equally_spaced ? VtkPoints{common->points.geometry} : common->points;
}

}  // namespace heddle::detail
