// Where the cells of the fields in a VTK file lie.
#pragma once

#include <heddle/io/named.hpp>

namespace heddle::detail {

struct VtkPoints {
  Geometry geometry = {};
  /// Instead of the geometry, those along each axis.
  std::array<std::vector<double>, 3> coordinates = {};

  bool is_listed() const { return !coordinates[0].empty(); }
};

// Both are for fields of one shape, and throw unless those in a Domain lie at the same points.

/// Listed, from the fields' Domain. Throws if they have none.
VtkPoints listed_points_of(const std::string& path, const FieldList& fields, Where where);
/// `geometry`, if it was given or there is no Domain. Listed only if an axis is stretched.
VtkPoints points_of(const std::string& path, const FieldList& fields, const Geometry& geometry,
                    Where where);

}  // namespace heddle::detail
