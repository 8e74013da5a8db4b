#include "runtime/distributed/window.hpp"

#include <numeric>

#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {
namespace {

/// A GPU's memory comes in sectors. A rank's own cells start with one, as they would on one device,
/// and the halos between two rows take as few as they can.
LayoutRequest rows_between_halos(const Grid& grid, const Box& box) {
  const auto cells_in_bytes = [&](std::int64_t bytes) {
    return bytes / std::gcd(bytes, grid.cell_bytes);
  };
  const std::int64_t sector = cells_in_bytes(32), vector = cells_in_bytes(16);
  const std::int64_t lead = (own_box(grid)[0].begin - box[0].begin) / vector * vector;
  return {.kind = LayoutKind::strided,
          .pitches = {round_up(box[0].size(), sector)},
          .offset = floor_mod(-lead, sector)};
}

LayoutRequest layout_of(const Grid& grid, const Box& box) {
  // A column has no rows to align.
  if (grid.shape.rank > 1 && box[0].size() == 1 && grid.shape[0] > 1)
    return {.kind = LayoutKind::dense};
  // Pitches suit only the whole.
  const LayoutKind kind = grid.requested_layout.kind;
  if (kind != LayoutKind::automatic && kind != LayoutKind::strided) return grid.requested_layout;
  const bool on_gpu = storage_of(grid).device->target().architecture == Architecture::gpu;
  const Interval own = own_box(grid)[0];
  const bool has_halos = !is_empty(box) && box[0].begin < own.begin && own.end <= box[0].end;
  return on_gpu && has_halos && grid.shape.rank > 1 ? rows_between_halos(grid, box)
                                                    : LayoutRequest{};
}

GridRef allocate_cells(const Grid& grid, const Box& box) {
  const std::shared_ptr<DeviceState>& device = storage_of(grid).device;
  GridRef cells = describe_grid(*device, {Type::u8, grid.cell_bytes},
                                shape_of(box, grid.shape.rank).used(), layout_of(grid, box), {});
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
  window->cells = cells ? std::move(cells) : allocate_cells(grid, window->box);
  window->cells->name = grid.name;
  return window;
}

}  // namespace heddle::detail
