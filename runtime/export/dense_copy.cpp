#include "runtime/export/dense_copy.hpp"

#include <algorithm>

#include "runtime/distributed/rewriter.hpp"

namespace heddle::detail {

DenseCopy::DenseCopy(const Recording& program) {
  std::set<const Recording*> seen;
  add_swaps(program, seen);
  copy_of(program);
}

void DenseCopy::add_swaps(const Recording& program, std::set<const Recording*>& seen) {
  if (!seen.insert(&program).second) return;
  for (const Statement& statement : program.statements) {
    if (const auto* call = std::get_if<Call>(&statement.action)) add_swaps(*call->program, seen);
    if (const auto* swap = std::get_if<Exchange>(&statement.action))
      swaps_.insert({{swap->a.get(), swap->b.get()}, {swap->b.get(), swap->a.get()}});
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

const std::shared_ptr<Recording>& DenseCopy::copy_of(const Recording& original) {
  std::shared_ptr<Recording>& copy = programs_[&original];
  if (copy) return copy;
  copy = std::make_shared<Recording>();
  Rewriter rewriter({}, [this](const ViewRef& view) { return copy_of(*view); });
  for (const Statement& statement : original.statements) {
    auto& action = copy->statements.emplace_back(rewriter.rewrite(statement)).action;
    if (auto* assignment = std::get_if<FieldAssignment>(&action)) {
      assignment->target = copy_of(*assignment->target);
    } else if (auto* swap = std::get_if<Exchange>(&action)) {
      *swap = {copy_of(*swap->a), copy_of(*swap->b)};
    } else if (auto* call = std::get_if<Call>(&action)) {
      call->program = copy_of(*call->program);
    }
  }
  return copy;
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
  for (auto& rules : copy->boundary = original.boundary) {
    for (BoundaryRule& rule : rules) {
      if (rule.value) rule.value = copy_of(*rule.value);
    }
  }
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

ViewRef DenseCopy::copy_of(const View& original) {
  members_[original.grid.get()].emplace(original.placement.byte_offset, original.placement.type);
  View copy = original;
  copy.grid = copy_of(*original.grid);
  return std::make_shared<const View>(std::move(copy));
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
