#include "runtime/memory/held_walls.hpp"

#include "elements/grid.hpp"
#include "elements/types.hpp"
#include "runtime/memory/storage.hpp"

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

std::vector<Assignment> plain_copy(const ViewRef& from, const ViewRef& to) {
  // The rules may change later. None acts on a view of another type.
  const bool may_hold_walls =
      (from->grid->staggering.shifted_axes | to->grid->staggering.shifted_axes) != 0;
  const auto plain = [&](const ViewRef& word) {
    const Type type = word->placement.type;
    return may_hold_walls && is_floating(type)
               ? member_view(word, integer_type(size_of(type), false), 0)
               : word;
  };
  const std::vector<ViewRef> sources = words_of(from), targets = words_of(to);
  std::vector<Assignment> copies;
  for (std::size_t word = 0; word < sources.size(); ++word)
    copies.push_back({plain(targets[word]), make_read(plain(sources[word]))});
  return copies;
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
