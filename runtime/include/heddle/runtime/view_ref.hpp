// What fields and scalars of every type do. Each function throws if a view is null, which is how
// a moved-from handle is left.
#pragma once

#include <heddle/elements/boundary.hpp>
#include <heddle/elements/element.hpp>
#include <heddle/elements/layout.hpp>
#include <heddle/runtime/device.hpp>
#include <heddle/runtime/domain.hpp>
#include <optional>

namespace heddle::detail {

using Integers = std::span<const std::int64_t>;

/// What one cell of a field holds: a number, or `bytes` of members that `member_view` picks out.
struct CellType {
  Type type = Type::u8;
  std::int64_t bytes = 1;
};
template <Storable T>
constexpr CellType cell_type_of{type_of<T>, sizeof(T)};

/// A zero-filled field.
ViewRef make_field(const Device& device, CellType cell, Integers extents, const Boundary& boundary,
                   Where where, const Layout& layout = {}, const Staggering& place = {});
/// A field for the library's own use. It is not cleared, and its memory is recycled.
ViewRef make_workspace(const Device& device, CellType cell, Integers extents,
                       const Layout& layout = {});
/// A Scalar's memory, which holds nothing until it is assigned.
ViewRef make_scalar(const Device& device, Type type);
/// A zero-filled field with the shape, place, name, boundary rules and layout of `view`.
ViewRef make_field_like(const ViewRef& view);
/// Without steps it has every cell of the box.
ViewRef box_view(const ViewRef& view, Integers low, Integers high, Where where,
                 Integers steps = {});
ViewRef interior_view(const ViewRef& view, std::int64_t margin, Where where);
ViewRef face_view(const ViewRef& view, int axis, Side side, std::int64_t depth, Where where);
ViewRef slice_view(const ViewRef& view, int axis, std::int64_t at, Where where);
/// Axis k of `view` becomes axis `axes[k]` of the shape.
ViewRef broadcast_view(const ViewRef& view, Integers extents, Integers axes, Where where);
/// Only for a read: it may lie beyond the grid. The offsets count the grid's own cells.
ViewRef neighbour_view(const ViewRef& view, Integers offsets);
ViewRef member_view(const ViewRef& view, Type type, std::int64_t byte_offset);

Device device_of(const ViewRef& view);
/// The device of the fields and scalars in `value`.
Device device_of(const NodeRef& value, Where where);
Integers extents_of(const ViewRef& view);
std::int64_t cell_count(const ViewRef& view);
LayoutInfo layout_of(const ViewRef& view);
std::string name_of(const ViewRef& view);
void set_name(const ViewRef& view, std::string_view name);
void set_boundary(const ViewRef& view, int axis, Side side, const Boundary& boundary, Where where);
/// False for a periodic axis of a Domain, whose rule is settled.
bool takes_rules(const ViewRef& view, int axis);

NodeRef make_read(const ViewRef& view);
NodeRef make_coordinate(const ViewRef& view, int axis);

struct Assignment {
  ViewRef target;
  NodeRef value;
  /// If set, the target is a Scalar that receives this reduction of `value`.
  std::optional<ReductionKind> reduction = {};
};
/// Runs or records assignments. Every value is taken before any target changes.
void assign(std::span<const Assignment> assignments, Where where);
void assign(const ViewRef& target, NodeRef value, Where where = {});
void swap_contents(const ViewRef& a, const ViewRef& b, Where where);

/// Dense host memory with x fastest. `count` is in cells.
void read_cells(const ViewRef& view, void* cells, Where where);
/// Throws unless the view has `count` cells. `what` is such as "write()".
void check_count(const ViewRef& view, std::int64_t count, const char* what, Where where);
void write_cells(const ViewRef& view, const void* cells, std::int64_t count, Where where);
/// Returns at once, and lets go of `cells` when they have been copied.
void write_cells_async(const ViewRef& view, std::shared_ptr<const void> cells, std::int64_t count,
                       Where where);

}  // namespace heddle::detail
