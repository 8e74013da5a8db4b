// The members of a cell, and what a view tells and sets.
#include <heddle/runtime/view_ref.hpp>

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {
namespace {

void note_own_traits(Grid& grid) {
  ties_of(grid).has_cloned_traits = false;
  ties_of(grid).offer.reset();
  ++grid.revision;
}

void stop_programs_built_on_rules(const GridRef& grid, int axis) {
  for (const auto& program : ties_of(*grid).live_programs()) {
    program->for_each_view([&](const View& view) {
      if (view.grid != grid || (view.built_in_rules >> axis & 1) == 0) return;
      program->failure = fmt::format(
          "it solves along axis {} of {}, or has points at its faces, and that has had a boundary "
          "rule set since",
          axis, describe(*grid));
    });
  }
}

}  // namespace

ViewRef member_view(const ViewRef& view, Type type, std::int64_t byte_offset) {
  View member = live(view);
  member.placement.type = type;
  member.placement.byte_offset += byte_offset;
  member.is_member = true;
  const std::int64_t size = size_of(type), cell = member.grid->cell_bytes;
  const std::int64_t offset = member.placement.byte_offset;
  if (offset < 0 || offset + size > cell || offset % size != 0 || cell % size != 0) {
    fail("a {} at byte {} is not an aligned member of a cell of {} bytes", name_of(type), offset,
         cell);
  }
  const DeviceState& device = *storage_of(*member.grid).device;
  if (type == Type::f64 && !device.target().has_double) {
    fail("{} has no double precision: use float, or another device", device.info().name);
  }
  return std::make_shared<const View>(std::move(member));
}

std::vector<ViewRef> words_of(const ViewRef& view) {
  const std::int64_t bytes = view->element_bytes();
  if (bytes == size_of(view->placement.type)) return {view};
  const int word = bytes % 8 == 0 ? 8 : static_cast<int>(bytes & -bytes);
  std::vector<ViewRef> words;
  for (std::int64_t offset = 0; offset < bytes; offset += word) {
    words.push_back(member_view(view, integer_type(word, false), offset));
  }
  return words;
}

Integers extents_of(const ViewRef& view) { return live(view).shape.used(); }

std::int64_t cell_count(const ViewRef& view) { return live(view).shape.cells(); }

LayoutInfo layout_of(const ViewRef& view) { return live(view).grid->layout; }
std::string name_of(const ViewRef& view) { return live(view).grid->name; }

void set_name(const ViewRef& view, std::string_view name) {
  Grid& grid = *live(view).grid;
  grid.name = name;
  note_own_traits(grid);
}

void set_boundary(const ViewRef& view, int axis, Side side, const Boundary& boundary, Where where) {
  require_not_recording("set_boundary()", where);
  const View& field = live(view, where);
  install_rule(field, axis, side, boundary, where);
  tie_rules(field.grid);
  stop_programs_built_on_rules(field.grid, axis);
  note_own_traits(*field.grid);
  mark_changed(*field.grid);
}

bool takes_rules(const ViewRef& view, int axis) {
  const Staggering& place = live(view).staggering;
  return !place || !axis_of(place, axis).is_periodic;
}

NodeRef make_read(const ViewRef& view) { return read_node(view); }

NodeRef make_coordinate(const ViewRef& view, int axis) { return coordinate_node(view, axis); }

}  // namespace heddle::detail
