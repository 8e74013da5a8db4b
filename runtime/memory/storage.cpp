// Makes fields and scalars.
#include "runtime/memory/storage.hpp"

#include <algorithm>
#include <heddle/runtime/view_ref.hpp>

#include "elements/boundary_rule.hpp"
#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/scopes.hpp"
#include "runtime/device/exit.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace {

Shape checked_shape(Integers extents, CellType cell, Where where) {
  Shape shape{static_cast<int>(extents.size())};
  std::ranges::copy(extents, shape.extents.begin());
  std::int64_t bytes = cell.bytes;
  for (const std::int64_t extent : extents) {
    if (extent < 0) fail(where, "a field of {} has a negative extent", describe(shape));
    if (extent > max_field_bytes / bytes) {
      fail(where, "a field of {} is too large to allocate: it needs more than {} bytes",
           describe(shape), max_field_bytes);
    }
    bytes *= std::max<std::int64_t>(extent, 1);
  }
  return shape;
}

ViewRef make_grid(const Device& device, CellType cell, Integers extents,
                  const LayoutRequest& layout, bool is_recycled, Where where,
                  const Staggering& place = {}) {
  DeviceState& state = state_of(device);
  GridRef grid = describe_grid(state, cell, extents, layout, where);
  grid->staggering = place;
  if (state.ranks && !extents.empty() && !LocalFields::are_wanted()) {
    distribute_grid(*grid, Inside::handle(device), where);
    return whole_view(std::move(grid), cell.type);
  }
  const auto what = [&] { return located("a field of " + describe(grid->shape), where); };
  const auto guard = state.lock();
  BufferRef buffer =
      is_recycled ? state.borrow(grid->bytes()) : state.allocate(grid->bytes(), what);
  grid->residence =
      std::make_unique<GridStorage>(Inside::handle(device), std::move(buffer), is_recycled);
  storage_of(*grid).is_made_in_program = is_recording_program();
  return whole_view(std::move(grid), cell.type);
}

/// A field made in a Program's body starts each step at zero.
void record_clearing(const ViewRef& field, Where where) {
  for (const ViewRef& word : words_of(field)) {
    assign(word, make_constant(loaded_type(word->placement.type), {}), where);
  }
}

}  // namespace

GridRef describe_grid(const DeviceState& device, CellType cell, Integers extents,
                      const LayoutRequest& layout, Where where) {
  if (current_scope() != 0) {
    fail(where,
         "a Field, a Scalar or a reduction cannot be made inside a for_each: use a Var, or make it "
         "before");
  }
  if (cell.type == Type::f64 && !device.target().has_double) {
    fail(where, "{} has no double precision: use float, or another device", device.info().name);
  }
  auto grid = std::make_shared<Grid>();
  grid->cell_bytes = cell.bytes;
  grid->shape = checked_shape(extents, cell, where);
  grid->requested_layout = layout;
  grid->layout = address_cells(grid->shape, cell.bytes, layout, where);
  return grid;
}

void install_rule(const View& field, int axis, Side side, const Boundary& boundary, Where where) {
  BoundaryRule rule = rule_for(field, axis, side, Inside::handle(boundary), where);
  for_each_value_of(rule,
                    [&](const View& value) { check_same_device(*field.grid, *value.grid, where); });
  field.grid->boundary[axis][static_cast<std::size_t>(side)] = std::move(rule);
}

void install_rules(const View& field, const Boundary& boundary, Where where) {
  for (int axis = 0; axis < field.shape.rank; ++axis) {
    const bool is_round = field.staggering && axis_of(field.staggering, axis).is_periodic;
    for (const Side side : {Side::low, Side::high})
      install_rule(field, axis, side, is_round ? Boundary::periodic() : boundary, where);
  }
  tie_rules(field.grid);
}

GridStorage::~GridStorage() {
  const auto guard = device->lock();
  try {
    // Its memory goes after the work of those who had it on loan.
    if (other_user && !memory_owner && !is_exiting()) device->backend().follow_all_queues();
  } catch (const Error&) {
    // A lost device refuses this, and its next use reports that.
  }
  if (buffer) device->release(std::move(buffer), is_recycled);
}

void check_same_device(const Grid& a, const Grid& b, Where where) {
  const auto &first = storage_of(a).device, &second = storage_of(b).device;
  if (first != second) {
    fail(where, "two devices cannot be mixed: {} is on {}, and {} is on another, {}", describe(a),
         first->info().name, describe(b), second->info().name);
  }
}

std::shared_ptr<DeviceState> device_of(const Inventory& inventory, Where where) {
  if (inventory.grids.empty()) return Inside::handle(Device::best());
  const Grid& first = *inventory.grids.front().grid;
  for (const auto& entry : inventory.grids) check_same_device(first, *entry.grid, where);
  return storage_of(first).device;
}

ViewRef make_field(const Device& device, CellType cell, Integers extents, const Boundary& boundary,
                   Where where, const Layout& layout, const Staggering& place) {
  ViewRef field = make_grid(device, cell, extents, Inside::handle(layout), false, where, place);
  install_rules(*field, boundary, where);
  if (is_recording_program()) record_clearing(field, where);
  return field;
}

ViewRef make_workspace(const Device& device, CellType cell, Integers extents,
                       const Layout& layout) {
  return make_grid(device, cell, extents, Inside::handle(layout), true, {});
}

ViewRef make_scalar(const Device& device, Type type) {
  return make_grid(device, {type, size_of(type)}, {}, {}, true, {});
}

ViewRef make_field_like(const ViewRef& view) {
  const View& original = live(view);
  const Grid& grid = *original.grid;
  const CellType cell{original.placement.type, original.element_bytes()};
  const bool is_whole = original.covers_grid();
  ViewRef copy = make_grid(device_of(view), cell, original.shape.used(),
                           is_whole ? grid.requested_layout : LayoutRequest{}, false, {},
                           is_whole ? grid.staggering : Staggering{});
  copy->grid->name = grid.name;
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const int own_axis = original.placement.axes[axis].source;
    if (own_axis < 0) continue;
    for (BoundaryRule& rule : copy->grid->boundary[own_axis] = grid.boundary[axis]) {
      // Values that vary along the parent's face do not fit a smaller one.
      if (!is_whole && varies_along_face(rule)) rule = {};
    }
  }
  tie_rules(copy->grid);
  ties_of(*copy->grid).has_cloned_traits = true;
  return copy;
}

Device device_of(const ViewRef& view) { return {Inside{}, storage_of(*live(view).grid).device}; }

Device device_of(const NodeRef& value, Where where) {
  if (value->shaped != nullptr) return {Inside{}, storage_of(*value->shaped->grid).device};
  const Node* node = value.get();
  while (node->op != Op::read) {
    const auto next =
        std::ranges::find_if(node->operands, [](auto& each) { return each->has_read; });
    if (next == node->operands.end()) {
      fail(where, "this expression has no field or scalar in it, and so no device");
    }
    node = next->get();
  }
  return device_of(*node->view());
}

}  // namespace heddle::detail
