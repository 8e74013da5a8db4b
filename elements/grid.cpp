#include "elements/grid.hpp"

#include <algorithm>

#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/types.hpp"

namespace heddle::detail {
namespace {

std::atomic<std::uint64_t> last_change = 0;

std::string noun(const Grid& grid) {
  const char* kind = grid.shape.rank == 0 ? "scalar" : "field";
  return grid.name.empty() ? fmt::format("an unnamed {}", kind)
                           : fmt::format("{} \"{}\"", kind, grid.name);
}

}  // namespace

void Grid::for_each_boundary_value(Callback<void(const View&)> visit) const {
  for (int axis = 0; axis < shape.rank; ++axis) {
    for (const BoundaryRule& face : boundary[axis]) for_each_value_of(face, visit);
  }
}

bool Grid::holds_any_wall() const {
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (holds_wall(axis, Side::low) || holds_wall(axis, Side::high)) return true;
  }
  return false;
}

Coordinates Placement::in_grid(const Coordinates& cell) const {
  Coordinates result{};
  std::ranges::transform(axes, result.begin(), [&](const AxisMap& map) {
    return map.origin + (map.source < 0 ? 0 : map.step * cell[map.source]);
  });
  return result;
}

std::int64_t View::element_bytes() const {
  return is_member ? size_of(placement.type) : grid->cell_bytes;
}

bool View::wraps(int grid_axis) const {
  const int source = placement.axes[grid_axis].source;
  if (bare_wraps) return source >= 0 && (*bare_wraps >> source & 1) != 0;
  return grid->is_periodic(grid_axis);
}

bool View::covers_grid() const {
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (placement.axes[axis] != AxisMap{axis, 0, 1}) return false;
  }
  return shape == grid->shape;
}

bool View::lies_inside_grid() const {
  for (int axis = 0; axis < grid->shape.rank && shape.cells() > 0; ++axis) {
    const AxisMap& map = placement.axes[axis];
    const std::int64_t span = map.source < 0 ? 0 : map.step * (shape[map.source] - 1);
    if (map.origin < 0 || map.origin + span >= grid->shape[axis]) return false;
  }
  return true;
}

ViewRef whole_view(GridRef grid, Type type) {
  Placement placement;
  placement.type = type;
  const Shape shape = grid->shape;
  for (int axis = 0; axis < shape.rank; ++axis) placement.axes[axis] = {axis, 0, 1};
  View view{std::move(grid), shape, placement};
  view.staggering = view.grid->staggering;
  return std::make_shared<const View>(std::move(view));
}

ViewRef parent_of(const View& view) {
  View parent = view;
  parent.shape = view.grid->shape;
  parent.staggering = view.grid->staggering;
  parent.placement.axes = whole_view(view.grid, view.placement.type)->placement.axes;
  return std::make_shared<const View>(std::move(parent));
}

const View& live(const ViewRef& view, Where where) {
  if (!view) {
    fail(where,
         "this field or scalar has been moved from: move another into it, or use swap(a, b)");
  }
  return *view;
}

std::string describe(const Grid& grid) {
  return grid.shape.rank == 0 ? noun(grid)
                              : fmt::format("{} ({})", noun(grid), describe(grid.shape));
}

std::string describe(const View& view) {
  if (view.covers_grid()) return describe(*view.grid);
  return fmt::format("a view ({}) of {}", describe(view.shape), describe(*view.grid));
}

std::uint64_t change_clock() { return last_change.load(std::memory_order_relaxed); }

void mark_changed(Grid& grid) {
  grid.changed_at.store(last_change.fetch_add(1, std::memory_order_relaxed) + 1,
                        std::memory_order_relaxed);
}

}  // namespace heddle::detail
