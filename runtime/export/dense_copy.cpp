#include "runtime/export/dense_copy.hpp"

#include <algorithm>

namespace heddle::detail {

DenseCopy::DenseCopy(std::span<const Statement> statements, const StepGraph& graph) {
  for_each_view(statements, [&](const View& view) {
    members_[view.grid.get()].emplace(view.placement.byte_offset, view.placement.type);
  });
  std::set<const StepGraph*> seen;
  note_swaps(graph, seen);
}

void DenseCopy::note_swaps(const StepGraph& graph, std::set<const StepGraph*>& seen) {
  if (!seen.insert(&graph).second) return;
  for (const GraphNode& node : graph.nodes()) {
    if (node.body) note_swaps(*node.body, seen);
    if (node.kind != GraphNode::Kind::swap) continue;
    const Grid *a = node.writes[0].grid, *b = node.writes[1].grid;
    swaps_.insert({{a, b}, {b, a}});
  }
}

std::vector<const Grid*> DenseCopy::partners_of(const Grid& grid) const {
  std::vector partners{&grid};
  for (std::size_t k = 0; k < partners.size(); ++k) {
    for (auto [swap, end] = swaps_.equal_range(partners[k]); swap != end; ++swap) {
      if (std::ranges::count(partners, swap->second) == 0) partners.push_back(swap->second);
    }
  }
  return partners;
}

const GridRef& DenseCopy::copy_of(const Grid& original) {
  GridRef& copy = grids_[&original];
  if (copy) return copy;
  copy = std::make_shared<Grid>();
  copy->cell_bytes = original.cell_bytes;
  copy->shape = original.shape;
  copy->requested_layout = original.requested_layout;
  copy->layout = original.layout;
  copy->name = original.name;
  if (copy->shape.rank == 0 || copy->layout.is_blocked()) return copy;
  const auto is_automatic = [](const Grid* grid) {
    return grid->layout.kind == LayoutKind::automatic;
  };
  if (std::ranges::all_of(partners_of(original), is_automatic)) {
    copy->requested_layout = Inside::handle(Layout::dense());
    copy->layout = address_cells(copy->shape, copy->cell_bytes, copy->requested_layout);
  }
  fit_to_buffer(copy->layout, copy->shape, copy->cell_bytes, copy->bytes(), buffer_alignment);
  return copy;
}

std::map<std::int64_t, Type> DenseCopy::members_of(const Grid& original) const {
  std::map<std::int64_t, Type> members;
  for (const Grid* partner : partners_of(original)) {
    if (const auto found = members_.find(partner); found != members_.end())
      members.insert(found->second.begin(), found->second.end());
  }
  return members;
}

}  // namespace heddle::detail
