#include "runtime/distributed/window.hpp"

#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {
namespace {

GridRef allocate_cells(const Grid& grid, const Shape& shape) {
  const std::shared_ptr<DeviceState>& device = storage_of(grid).device;
  // Pitches suit only the whole.
  const LayoutRequest layout =
      grid.requested_layout.kind == LayoutKind::strided ? LayoutRequest{} : grid.requested_layout;
  GridRef cells = describe_grid(*device, {Type::u8, grid.cell_bytes}, shape.used(), layout, {});
  const auto guard = device->lock();
  BufferRef buffer =
      device->allocate(cells->bytes(), [&] { return "this rank's part of " + describe(grid); });
  cells->residence = std::make_unique<GridStorage>(device, std::move(buffer), false);
  return cells;
}

}  // namespace

Placement Window::placed(Placement global, const Box& part, const Coordinates& turns) const {
  start_at(global, corner_of(part));
  for (int axis = 0; axis < cells->shape.rank; ++axis)
    global.axes[axis].origin -= turns[axis] + box[axis].begin;
  return global;
}

ViewRef Window::view(const View& global, const Box& part) const {
  return std::make_shared<const View>(View{cells, shape_of(part, global.shape.rank),
                                           placed(global.placement, part), global.is_member});
}

ViewRef Window::view(const Box& part) const { return view(*whole_view(cells, Type::u8), part); }

WindowRef make_window(const Grid& grid, Boxes boxes, GridRef cells) {
  auto window = std::make_shared<Window>();
  window->box = boxes[storage_of(grid).device->ranks->rank];
  window->boxes = std::move(boxes);
  window->cells =
      cells ? std::move(cells) : allocate_cells(grid, shape_of(window->box, grid.shape.rank));
  window->cells->name = grid.name;
  return window;
}

}  // namespace heddle::detail
