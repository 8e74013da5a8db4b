#include "runtime/adjoint/saved_state.hpp"

#include <ranges>
#include <set>

#include "runtime/memory/held_walls.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::autodiff {
namespace {

/// Adds the grids whose first values it reads, or leaves in one of them.
void add_read_grids(const ValueGraph& graph, std::set<const Grid*>& grids) {
  std::vector<bool> is_read(graph.values.size());
  for (const auto& [member, value] : graph.last)
    is_read[value] = grids.contains((*graph.members)[member].grid.get());
  std::vector<TermId> roots;
  for (const Operation& operation : graph.operations) {
    std::ranges::copy(operation.roots(), std::back_inserter(roots));
    for (const ValueId input : operation.inputs) is_read[input] = true;
    // The bits of a solution depend on the first guess.
    if (operation.is_given) is_read[operation.before] = true;
  }
  for (const ValueId value : graph.values_read_by(roots)) is_read[value] = true;
  for (const Operation& each : std::views::reverse(graph.operations)) {
    if (each.keeps_cells && is_read[each.result]) is_read[each.before] = true;
  }
  for (const auto& [member, value] : graph.first) {
    if (is_read[value]) grids.insert((*graph.members)[member].grid.get());
  }
}

std::vector<GridRef> written_grids(ProgramState& program) {
  std::vector<GridRef> grids;
  for (const auto& entry : program.plans()->graph_with_calls()->inventory().grids) {
    if (entry.written && !entry.is_private) grids.push_back(entry.grid);
  }
  return grids;
}

}  // namespace

std::vector<GridRef> changed_grids(ProgramState& program, std::span<const GridRef> carried) {
  std::vector<GridRef> grids = written_grids(program);
  std::erase_if(grids, [&](const GridRef& grid) {
    return !ties_of(*grid).has_had_handle && std::ranges::count(carried, grid) == 0;
  });
  return grids;
}

std::vector<GridRef> carried_grids(ProgramState& program, Sequence& sequence) {
  std::set<const Grid*> read;
  for (std::size_t known = SIZE_MAX; std::exchange(known, read.size()) != read.size();)
    sequence.for_each_segment(
        [&](const Segment& segment) { add_read_grids(segment.graph(), read); });
  std::vector<GridRef> grids = written_grids(program);
  std::erase_if(grids, [&](const GridRef& grid) { return !read.contains(grid.get()); });
  return grids;
}

double bytes_of(std::span<const GridRef> grids) {
  double bytes = 0;
  for (const GridRef& grid : grids) bytes += static_cast<double>(grid->bytes());
  return bytes;
}

SavedState::SavedState(const ProgramState& program, std::span<const GridRef> grids)
    : watch_(&program.watch) {
  for (const GridRef& grid : grids) {
    const ViewRef whole = whole_view(grid, Type::u8);
    copies_.emplace_back(
        whole, make_workspace(device_of(whole), {Type::u8, grid->cell_bytes}, grid->shape.used()));
  }
}

void SavedState::save(Where where) {
  for (const auto& [own, copy] : copies_) assign(plain_copy(own, copy), where);
  counts_ = watch_->counts();
}

void SavedState::restore(Where where) const {
  for (const auto& [own, copy] : copies_) assign(plain_copy(copy, own), where);
  for (std::size_t k = 0; k < counts_.size(); ++k) watch_->programs()[k]->set_steps_run(counts_[k]);
}

}  // namespace heddle::detail::autodiff
