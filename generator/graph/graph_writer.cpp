#include "generator/graph/graph_writer.hpp"

#include <algorithm>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// Terms, counted again for each node that needs them. Many nodes may share one kernel.
constexpr std::size_t max_walked = 64 * max_nodes;

}  // namespace

void refuse_repeated_work(Where where) {
  fail(where,
       "the kernels have more than {} operations, since each computes a shared expression anew: "
       "store that in a Field",
       max_nodes);
}

GraphWriter::GraphWriter(Inventory inventory, bool runs_at_once)
    : inventory_(std::make_shared<Inventory>(std::move(inventory))),
      graph_(inventory_, formula_, runs_at_once) {
  for (auto& entry : inventory_->grids) entry.written = false;
}

void GraphWriter::add(GraphNode node) {
  if (node.is_over_cells()) {
    node.reads.clear();
    walk_.restart();
    for (const TermId term : walk_.new_terms(*formula_, node.roots())) {
      if ((*formula_)[term].op == Op::read) node.reads.push_back(term);
      ++walked_;
    }
    if (walked_ > max_walked || std::cmp_greater(formula_->size(), 2 * max_nodes))
      refuse_repeated_work(node.where);
  }
  for (Access& write : node.writes) {
    if (node.kind != GraphNode::Kind::swap) write.version = graph_.new_version();
    if (!graph_.is_scratch(*write.grid))
      inventory_->grids[graph_.place_of(*write.grid)].written = true;
  }
  if (node.kind == GraphNode::Kind::assign) node.domain = node.target();
  graph_.append(std::move(node));
  // So a node's terms lie in its own order, and equal statements give equal kernels.
  formula_->forget_terms();
}

Access GraphWriter::add_shared_value(Type type, const Shape& shape) {
  const GridRef grid = plan_grid(fmt::format("shared{}", graph_.scratch().size()), type, shape);
  add_scratch(grid);
  return whole_access(*grid, no_version, type);
}

void GraphWriter::add_swap(const Grid& a, const Grid& b, Where where, int statement) {
  std::vector writes{whole_access(a, current(b)), whole_access(b, current(a))};
  add({GraphNode::Kind::swap, where, statement, std::move(writes)});
}

void GraphWriter::add_copy(Access from, Access to, const Shape& shape) {
  const Type word = widest_word(*from.grid);
  for (std::int64_t offset = 0; offset < from.grid->cell_bytes; offset += size_of(word)) {
    from.placement.type = to.placement.type = word;
    from.placement.byte_offset = to.placement.byte_offset = offset;
    add({.writes = {to}, .shape = shape, .value = formula_->read(from), .only_copies = true});
  }
}

void NodeCopier::locate(const Grid& grid, int time, const Grid& now_in) {
  locations_[{&grid, from_.version_at(grid, time)}] = {&now_in, to_.current(now_in)};
}

Access NodeCopier::located(Access access) const {
  const auto found = locations_.find({access.grid, access.version});
  if (found == locations_.end()) internal_error("a version is read where no grid holds it");
  std::tie(access.grid, access.version) = found->second;
  return access;
}

GraphNode NodeCopier::copy(const GraphNode& node, Callback<Access(TermId)> move_edge) {
  return rewritten(
      node, [&](TermId edge) { return to_.formula().read(move_edge(edge)); },
      [&](int axis) { return to_.formula().cell(axis); });
}

GraphNode NodeCopier::rewritten(const GraphNode& node, Callback<TermId(TermId)> edge,
                                Callback<TermId(int)> coordinate) {
  terms_.copy(from_.formula(), node.roots(), [&](TermId id, const Term& term) {
    if (term.op == Op::read) return edge(id);
    if (term.op == Op::step_index) return to_.formula().step_index(step_count);
    return term.op == Op::coordinate ? coordinate(static_cast<int>(term.bits))
                                     : to_.formula().add(term);
  });
  GraphNode copy = node;
  copy.step_count = step_count;
  if (node.is_over_cells()) copy.value = terms_[node.value];
  for (CellCheck& check : copy.checks)
    check = check.with_terms([&](TermId id) { return terms_[id]; });
  for (TermId& read : copy.reads) read = terms_[read];
  for (auto& operand : copy.operands) operand.second = terms_[operand.second];
  return copy;
}

StepGraphRef on_other_grids(const StepGraph& graph, Callback<GridRef(const GridRef&)> other) {
  Inventory inventory = graph.inventory();
  for (auto& entry : inventory.grids) entry.grid = other(entry.grid);
  const auto moved = [&](Access access) {
    if (!graph.is_scratch(*access.grid))
      access.grid = inventory.grids[graph.place_of(*access.grid)].grid.get();
    return access;
  };
  GraphWriter writer(inventory, graph.runs_at_once());
  for (const auto& entry : graph.scratch()) writer.add_scratch(entry.grid);
  NodeCopier copier(graph, writer);
  for (const GraphNode& node : graph.nodes()) {
    GraphNode copy = copier.copy(node, [&](TermId edge) { return moved(graph.edge(edge)); });
    std::ranges::transform(copy.writes, copy.writes.begin(), moved);
    writer.add(std::move(copy));
  }
  return writer.finish();
}

}  // namespace heddle::detail
