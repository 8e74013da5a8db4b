#include "runtime/memory/held_walls.hpp"

#include "elements/grid.hpp"

namespace heddle::detail {

void store_held_walls(const ViewRef& view, Where where) {
  const Grid& grid = *view->grid;
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    for (const Side side : {Side::low, Side::high}) {
      if (!grid.holds_wall(axis, side)) continue;
      const ViewRef wall = face_view(parent_of(*view), axis, side, 1, where);
      assign(wall, make_read(wall), where);
    }
  }
}

ViewRef with_walls_of(const ViewRef& workspace, const View& model) {
  if (!model.staggering || !model.grid->holds_any_wall()) return workspace;
  Grid& grid = *workspace->grid;
  grid.staggering = model.staggering;
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    for (const std::size_t side : {0, 1}) {
      if (model.grid->holds_wall(axis, Side(side)))
        grid.boundary[axis][side] = Inside::handle(Boundary::dirichlet(0));
    }
  }
  return parent_of(*workspace);
}

}  // namespace heddle::detail
