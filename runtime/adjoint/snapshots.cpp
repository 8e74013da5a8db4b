#include "runtime/adjoint/snapshots.hpp"

#include <map>

#include "elements/face_formula.hpp"
#include "elements/moved_reads.hpp"
#include "elements/outer_reads.hpp"
#include "elements/recorder.hpp"
#include "elements/substitute.hpp"
#include "runtime/memory/held_walls.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::autodiff {
namespace {

ViewRef all_of(const GridRef& grid) { return whole_view(grid, Type::u8); }

/// By the time of the reads, and their grid.
using Snapshots = std::vector<std::tuple<std::size_t, GridRef, GridRef>>;

const GridRef* find_snapshot(const Snapshots& snapshots, std::size_t when, const GridRef& grid) {
  for (const auto& [time, original, copy] : snapshots) {
    if (time == when && original == grid) return &copy;
  }
  return nullptr;
}

ViewRef on_grid(View view, GridRef grid) {
  view.grid = std::move(grid);
  return std::make_shared<const View>(std::move(view));
}

/// A grid with the values and rules that this one had at that time: itself, if none has changed.
GridRef as_it_was(const GridRef& grid, std::size_t time, ChangedGrids& changes,
                  Snapshots& snapshots) {
  if (const GridRef* known = find_snapshot(snapshots, time, grid)) return *known;
  bool has_changed = changes.since(time, *grid);
  grid->for_each_boundary_value(
      [&](const View& value) { has_changed = has_changed || changes.since(time, *value.grid); });
  if (!has_changed) return grid;
  GridRef copy = make_field_like(all_of(grid))->grid;
  snapshots.emplace_back(time, grid, copy);
  const auto go_back = [&](ViewRef& value) {
    if (value) value = on_grid(*value, as_it_was(value->grid, time, changes, snapshots));
  };
  for (auto& faces : copy->boundary) {
    for (BoundaryRule& rule : faces) {
      go_back(rule.value);
      if (!rule.formula) continue;
      FaceFormula formula = *rule.formula;
      for (FaceTerm& term : formula.terms) go_back(term.view);
      rule.formula = std::make_shared<const FaceFormula>(std::move(formula));
    }
  }
  return copy;
}

Snapshots snapshots_for(std::span<const Statement> statements) {
  Snapshots snapshots;
  std::size_t start = 0;
  std::optional<ChangedGrids> changes;
  for (std::size_t k = 0; k < statements.size(); k = after_whole(statements, k)) {
    if (ends_segment(statements[k])) changes.emplace(statements.first(start = k + 1));
    const auto visit = [&](const Node& node) {
      if (changes && node.op == Op::read && node.bits < start)
        as_it_was((*node.view())->grid, node.bits, *changes, snapshots);
    };
    for (std::size_t each = k; each < after_whole(statements, k); ++each)
      for_each_node(statements[each], visit);
  }
  return snapshots;
}

}  // namespace

bool ends_segment(const Statement& statement) {
  const auto* call = std::get_if<Call>(&statement.action);
  return call != nullptr && !statement.substitute && !call->is(Control::Kind::until);
}

std::vector<Statement> with_snapshots(std::span<const Statement> statements) {
  const Snapshots snapshots = snapshots_for(statements);
  std::vector<std::size_t> places;
  ReadMover mover([&](Node& read) {
    if (const GridRef* copy = find_snapshot(snapshots, read.bits, (*read.view())->grid))
      read.payload = on_grid(**read.view(), *copy);
    read.bits = places[read.bits];
  });
  return record_program([&] {
    for (const Statement& statement : statements) {
      for (const auto& [time, original, copy] : snapshots) {
        if (time == places.size())
          assign(plain_copy(all_of(original), all_of(copy)), statement.where);
      }
      places.push_back(recorded_statements().size());
      append_statement(mover.copy_of(statement));
    }
  });
}

}  // namespace heddle::detail::autodiff
