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
  cells->residence = std::make_unique<Storage>(device, std::move(buffer), false);
  return cells;
}

WindowRef window_without_rules(const Grid& grid, Boxes boxes, GridRef cells) {
  auto window = std::make_shared<Window>();
  window->box = boxes[storage_of(grid).device->ranks->rank];
  window->boxes = std::move(boxes);
  window->cells =
      cells ? std::move(cells) : allocate_cells(grid, shape_of(window->box, grid.shape.rank));
  window->cells->name = grid.name;
  return window;
}

bool touches_face(const Box& box, const Grid& grid, int axis, Side side) {
  return !is_empty(box) &&
         (side == Side::low ? box[axis].begin == 0 : box[axis].end == grid.shape[axis]);
}

ViewRef add_face(Window& window, const Grid& grid, int axis, Side side) {
  const View& values = *grid.rule(axis, side).value;
  Boxes boxes;
  for (Box box : window.boxes) {
    const bool is_needed = touches_face(box, grid, axis, side);
    std::shift_left(box.begin() + axis, box.end(), 1);
    box.back() = {0, 1};
    boxes.push_back(is_needed ? box : Box{});
  }
  const WindowRef copy = window_without_rules(*values.grid, std::move(boxes), {});
  window.faces.push_back({values.grid, copy});
  return copy->view(values, copy->box);
}

}  // namespace

ViewRef Window::view(const View& global, const Box& part, const Coordinates& turns) const {
  View local = global;
  local.grid = cells;
  local.shape = shape_of(part, global.shape.rank);
  for (int axis = 0; axis < cells->shape.rank; ++axis) {
    AxisMap& map = local.placement.axes[axis];
    if (map.source >= 0) map.origin += map.step * part[map.source].begin;
    map.origin -= turns[axis] + box[axis].begin;
  }
  return std::make_shared<const View>(std::move(local));
}

ViewRef Window::view(const Box& part) const { return view(*whole_view(cells, Type::u8), part); }

WindowRef make_window(const Grid& grid, Boxes boxes, GridRef cells) {
  WindowRef window = window_without_rules(grid, std::move(boxes), std::move(cells));
  auto rules = grid.boundary;
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    for (const Side side : {Side::low, Side::high}) {
      BoundaryRule& rule = rules[axis][static_cast<std::size_t>(side)];
      if (rule.value && rule.value->shape.rank > 0)
        rule.value = add_face(*window, grid, axis, side);
      const bool is_real =
          rule.kind > BoundaryKind::periodic && touches_face(window->box, grid, axis, side);
      if (is_real || is_periodic(grid, axis)) continue;
      // A fixed face lets a field stream in place.
      rule = {rule.kind == BoundaryKind::fixed ? BoundaryKind::fixed : BoundaryKind::nearest};
    }
  }
  window->cells->boundary = std::move(rules);
  ++window->cells->revision;
  return window;
}

bool is_periodic(const Grid& grid, int axis) {
  return grid.rule(axis, Side::low).kind == BoundaryKind::periodic &&
         grid.rule(axis, Side::high).kind == BoundaryKind::periodic;
}

}  // namespace heddle::detail
