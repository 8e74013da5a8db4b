#include "runtime/adjoint/own_fields.hpp"

#include <fmt/core.h>

#include "runtime/memory/storage.hpp"

namespace heddle::detail::autodiff {
namespace {

std::string name_like(const Grid& grid, std::string_view prefix) {
  return grid.name.empty() ? std::string(prefix) : fmt::format("{}_{}", prefix, grid.name);
}

}  // namespace

OwnFields::OwnFields(const Device& on, const Members& all)
    : device(on), members(all), carrier(make(Type::u8, {1}, 0, "cells")) {}

ViewRef OwnFields::make(Type type, const Shape& shape, std::uint8_t wraps, std::string name) const {
  ViewRef field = make_workspace(device, {type, size_of(type)}, shape.used());
  field->grid->name = std::move(name);
  for (int axis = 0; axis < shape.rank; ++axis) {
    if ((wraps >> axis & 1) == 0) continue;
    for (const Side side : {Side::low, Side::high})
      install_rule(*field, axis, side, Boundary::periodic(), {});
  }
  return field;
}

ViewRef OwnFields::make_for_values(MemberId member, std::string_view prefix) const {
  const Member& own = members[member];
  return make(own.type, own.grid->shape, own.wraps, name_like(*own.grid, prefix));
}

ViewRef OwnFields::make_for_derivative(MemberId member) const {
  const Member& own = members[member];
  return make(derivative_type(own.type), own.grid->shape, own.wraps, name_like(*own.grid, "d"));
}

ViewRef view_of(const Member& member) {
  View view = *whole_view(member.grid, member.type);
  view.placement.byte_offset = member.offset;
  view.is_member = size_of(member.type) < member.grid->cell_bytes;
  view.staggering = {};
  view.bare_wraps = 0;
  return std::make_shared<const View>(std::move(view));
}

ViewRef part_of(const ViewRef& field, const Shape& shape,
                const std::array<AxisMap, max_rank>& axes) {
  View part = *field;
  part.shape = shape;
  part.placement.axes = axes;
  return std::make_shared<const View>(std::move(part));
}

}  // namespace heddle::detail::autodiff
