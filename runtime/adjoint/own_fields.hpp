// The fields that a derivative keeps for itself.
#pragma once

#include <heddle/runtime/view_ref.hpp>

#include "generator/adjoint/value_graph.hpp"

namespace heddle::detail::autodiff {

struct OwnFields {
  OwnFields(const Device& on, const Members& all);

  /// Periodic along the axes that have a bit. It holds anything.
  ViewRef make(Type type, const Shape& shape, std::uint8_t wraps, std::string name) const;
  ViewRef make_for_values(MemberId member, std::string_view prefix) const;
  ViewRef make_for_derivative(MemberId member) const;

  Device device;
  const Members& members;
  /// One cell, whose views give coordinates a shape.
  ViewRef carrier;
  /// They hold the derivatives between statements of different Programs.
  std::map<MemberId, ViewRef> homes;
  /// Of members that no run changes, and whose grids do not wrap as they must.
  std::map<MemberId, ViewRef> periodic_copies;
};

/// Each of its cells, in the member's own grid.
ViewRef view_of(const Member& member);
/// The cells of a field of one's own at which `axes` point.
ViewRef part_of(const ViewRef& field, const Shape& shape,
                const std::array<AxisMap, max_rank>& axes);
inline NodeRef zero_for(const ViewRef& field) {
  return make_constant(loaded_type(field->placement.type), {});
}

}  // namespace heddle::detail::autodiff
