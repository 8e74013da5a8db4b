#include "generator/transform/reorder.hpp"

#include <algorithm>
#include <numeric>

#include "generator/schedule/fuse.hpp"
#include "generator/schedule/work.hpp"

namespace heddle::detail {
namespace {

/// Each move is judged by fusing the whole Program again.
constexpr std::size_t max_statements = 40;

double bytes_moved(const Ordering& ordering, const Inventory& inventory, const Context& context) {
  constexpr double bytes_of_a_launch = 1 << 16;
  History history(ordering.statements, inventory, false, ordering.recorded_at);
  double bytes = 0;
  for (int next = 0; next < std::ssize(ordering.statements); ++next) {
    const Fused fused = fuse(ordering.up_to_next_stage(next), next, context, history);
    for (const Stage& stage : fused.stages) {
      const KernelWork work = work_of(stage);
      bytes += bytes_of_a_launch + work.bytes_per_cell * static_cast<double>(work.cells);
    }
    next = fused.last_statement;
  }
  return bytes;
}

bool conflict(const Inventory& a, const Inventory& b) {
  return std::ranges::any_of(a.grids, [&](const Inventory::Entry& entry) {
    const int place = b.place_of(*entry.grid);
    return place >= 0 && (entry.written || b.grids[place].written);
  });
}

const FieldAssignment& assignment_of(const Statement& statement) {
  return std::get<FieldAssignment>(statement.action);
}

/// The ordering with one statement as late as it can be, if it passes a reduction on the way.
std::optional<Ordering> with_sunk(Ordering ordering, std::ptrdiff_t from,
                                  const std::vector<Inventory>& uses) {
  const auto uses_at = [&](std::ptrdiff_t position) -> const Inventory& {
    return uses[ordering.recorded_at[position]];
  };
  std::ptrdiff_t end = from + 1;
  bool passes_reduction = false;
  for (; end < std::ssize(ordering.statements) && !conflict(uses_at(from), uses_at(end)); ++end) {
    passes_reduction = passes_reduction || assignment_of(ordering.statements[end]).reduction;
  }
  if (!passes_reduction || ordering.starts_stage[from]) return std::nullopt;
  const auto sink = [&](auto& all) {
    std::rotate(all.begin() + from, all.begin() + from + 1, all.begin() + end);
  };
  sink(ordering.statements);
  sink(ordering.recorded_at);
  sink(ordering.starts_stage);
  ordering.starts_stage[end - 1] = true;
  return ordering;
}

}  // namespace

std::span<const Statement> Ordering::up_to_next_stage(int first) const {
  const auto next = std::find(starts_stage.begin() + first + 1, starts_stage.end(), true);
  return std::span(statements).first(next - starts_stage.begin());
}

Ordering sink_statements(std::span<const Statement> statements, const Inventory& inventory,
                         const Context& context) {
  const auto is_assignment = [](const Statement& each) {
    return std::holds_alternative<FieldAssignment>(each.action);
  };
  const auto reduces = [](const Statement& each) {
    return assignment_of(each).reduction.has_value();
  };
  if (statements.size() > max_statements || !std::ranges::all_of(statements, is_assignment) ||
      std::ranges::none_of(statements, reduces)) {
    return {};
  }
  Ordering best{{statements.begin(), statements.end()},
                std::vector<int>(statements.size()),
                std::vector<bool>(statements.size())};
  std::iota(best.recorded_at.begin(), best.recorded_at.end(), 0);
  std::vector<Inventory> uses;
  for (const Statement& statement : statements)
    uses.push_back(inventory_of_program({&statement, 1}));
  std::optional<double> fewest;
  for (std::ptrdiff_t from = std::ssize(statements); from-- > 0;) {
    if (assignment_of(best.statements[from]).target->shape.rank == 0) continue;
    auto trial = with_sunk(best, from, uses);
    if (!trial) continue;
    if (!fewest) fewest = bytes_moved(best, inventory, context);
    if (const double bytes = bytes_moved(*trial, inventory, context); bytes < *fewest) {
      fewest = bytes;
      best = std::move(*trial);
    }
  }
  return best;
}

}  // namespace heddle::detail
