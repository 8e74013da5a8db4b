#include "runtime/distributed/pointwise_items.hpp"

#include "generator/adjoint/linear_form.hpp"
#include "generator/graph/item_part.hpp"
#include "runtime/distributed/distribution.hpp"

namespace heddle::detail {
namespace {

/// If their cells follow no line, each may be a run of its own.
constexpr std::int64_t max_scattered_items = 32;

bool follows_one_id(const NodeRef& subscript) {
  const autodiff::LinearForm form(*subscript);
  return form.is_constant() ||
         (form.factors.size() == 1 && form.factors.begin()->first->op == Op::item_id);
}

}  // namespace

PointwiseItems::PointwiseItems(const ItemKernel& kernel)
    : all_(box_of(counts_of(kernel))), reach_(kernel) {
  const std::vector<ItemAccess>& accesses = reach_.accesses();
  first_write_ = std::ranges::find_if(accesses, &ItemAccess::writes) - accesses.begin();
}

bool PointwiseItems::has_known_cells() const {
  const ItemAccess& write = reach_.accesses()[first_write_];
  const auto subscripts = write.node->operands.begin();
  if (!write.view().lies_inside_grid()) return false;
  if (std::all_of(subscripts, subscripts + write.view().shape.rank, follows_one_id))
    return !reach_.touched_by(all_)[first_write_].may_stray;
  if (all_[0].size() > max_scattered_items || cells_in(all_) != all_[0].size()) return false;
  for (Box item = box_of(Shape{}); item[0].begin < all_[0].end; item[0] = moved(item[0], 1)) {
    const TouchedCells touched = reach_.touched_by(item)[first_write_];
    if (touched.may_stray || cells_in(hull_of(touched.nearest)) != 1) return false;
  }
  return true;
}

std::optional<PointwiseItems> PointwiseItems::of(const StepGraph& graph, const GraphNode& node) {
  if (node.items->group_size || node.items->handover) return std::nullopt;
  PointwiseItems items(*node.items);
  const std::vector<ItemAccess>& accesses = items.reach_.accesses();
  // The far cells of a halo hold wrong values, which must not fail a guard.
  if (items.reach_.has_text || items.reach_.may_fail_by_data ||
      items.first_write_ == accesses.size() || !items.has_known_cells())
    return std::nullopt;
  const auto grid_of = [&](const ItemAccess& access) {
    return graph.edge(node.operands.at(&access.view())).grid;
  };
  const ItemAccess& write = accesses[items.first_write_];
  for (const ItemAccess& access : accesses) {
    const Grid* grid = grid_of(access);
    if (is_local_array(*grid)) return std::nullopt;
    const auto is_elsewhere = [&](const ItemAccess& other) {
      return grid_of(other) == grid && !is_same_cell(*other.node, *write.node);
    };
    if (grid->shape.rank > 0 && grid->shape == grid_of(write)->shape &&
        std::ranges::none_of(accesses, is_elsewhere)) {
      items.grids_.push_back(grid);
    } else if (graph.entry_of(*grid).written || grid->shape.rank == 0) {
      return std::nullopt;
    }
  }
  return items;
}

void PointwiseItems::add_runs(const Box& items, const Box& cells, Boxes& runs) const {
  Box low = reach_.narrowed(items, false, [&](const std::vector<TouchedCells>& touched) {
    return any_overlaps(touched[first_write_].nearest, cells);
  });
  if (is_empty(low)) return;
  if (lies_in(hull_of(reach_.touched_by(low)[first_write_].nearest), cells))
    return runs.push_back(low);
  if (cells_in(low) == 1) return;
  Box high = low;
  const auto axis = std::ranges::max_element(low, {}, &Interval::size) - low.begin();
  low[axis].end = high[axis].begin = low[axis].begin + low[axis].size() / 2;
  add_runs(low, cells, runs);
  add_runs(high, cells, runs);
}

std::vector<PointwiseItems::Run> PointwiseItems::runs_in(const Box& window) const {
  const Shape& shape = grids_.front()->shape;
  std::vector<Run> runs;
  for (const Coordinates& turns : turns_into(window, box_of(shape), shape)) {
    Boxes found;
    add_runs(all_, moved(window, negated(turns)), found);
    for (const Box& items : found) runs.push_back({items, turns});
  }
  return runs;
}

}  // namespace heddle::detail
