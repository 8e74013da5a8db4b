#include "runtime/adjoint/snapshots.hpp"

#include <map>

#include "elements/fail.hpp"
#include "elements/moved_reads.hpp"
#include "elements/outer_reads.hpp"
#include "elements/recorder.hpp"
#include "elements/substitute.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::autodiff {
namespace {

ViewRef all_of(const GridRef& grid) { return whole_view(grid, Type::u8); }

/// By the time of the reads, and their grid.
using Snapshots = std::vector<std::tuple<std::size_t, GridRef, GridRef>>;

const GridRef* find_snapshot(const Snapshots& snapshots, const Node& read) {
  for (const auto& [time, original, copy] : snapshots) {
    if (time == read.bits && original == (*read.view())->grid) return &copy;
  }
  return nullptr;
}

Snapshots snapshots_for(std::span<const Statement> statements) {
  Snapshots snapshots;
  std::size_t start = 0;
  std::optional<ChangedGrids> changes;
  for (std::size_t k = 0; k < statements.size(); k = after_whole(statements, k)) {
    if (ends_segment(statements[k])) changes.emplace(statements.first(start = k + 1));
    const auto visit = [&](const Node& node) {
      if (!changes || node.op != Op::read || node.bits >= start) return;
      const GridRef& grid = (*node.view())->grid;
      grid->for_each_boundary_value([&](const View& value) {
        if (!changes->since(node.bits, *value.grid)) return;
        fail(statements[k].where,
             "a derivative cannot follow this expression, which reads {} from before a call or "
             "control, since the value of its boundary rule changes meanwhile: store it in a field",
             describe(*grid));
      });
      if (changes->since(node.bits, *grid) && find_snapshot(snapshots, node) == nullptr)
        snapshots.emplace_back(node.bits, grid, make_field_like(all_of(grid))->grid);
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
    if (const GridRef* copy = find_snapshot(snapshots, read)) {
      View view = **read.view();
      view.grid = *copy;
      read.payload = std::make_shared<const View>(std::move(view));
    }
    read.bits = places[read.bits];
  });
  return record_program([&] {
    for (const Statement& statement : statements) {
      for (const auto& [time, original, copy] : snapshots) {
        if (time != places.size()) continue;
        const std::vector<ViewRef> from = words_of(all_of(original)), to = words_of(all_of(copy));
        for (std::size_t k = 0; k < to.size(); ++k)
          assign(to[k], make_read(from[k]), statement.where);
      }
      places.push_back(recorded_statements().size());
      append_statement(mover.copy_of(statement));
    }
  });
}

}  // namespace heddle::detail::autodiff
