#include "generator/schedule/work.hpp"

#include <set>

#include <algorithm>
#include "elements/node_walk.hpp"
#include "elements/op_table.hpp"

namespace heddle::detail {
KernelWork work_of(const Stage& stage) {
  constexpr double cost_of_a_read = 2;  // with its address, and the choices of its rules
  KernelWork work{stage.shape.cells()};
  const std::vector<TermId> terms = stage.needed_terms();
  const auto [operations, cost] = stage.formula.effort(terms);
  work.operations_per_cell = operations + static_cast<double>(stage.reductions.size());
  work.cost_per_cell = cost + static_cast<double>(stage.reductions.size());
  std::set<std::pair<Version, std::int64_t>> streams;
  const auto add = [&](const Access& access) {
    const bool is_new = streams.emplace(access.version, access.placement.byte_offset).second;
    if (is_new && access.grid->shape.rank > 0)
      work.bytes_per_cell += access.bytes_per_cell(stage.shape);
  };
  for (const TermId term : terms) {
    if (stage.formula[term].op != Op::read) continue;
    add(stage.formula.access(term));
    work.cost_per_cell += stage.formula.access(term).moves_along(0) ? cost_of_a_read : 0;
  }
  for (const Store& store : stage.stores) add(store.target);
  return work;
}

KernelWork work_of(const ItemKernel& kernel) {
  auto items = static_cast<double>(kernel.group_size.value_or(Shape{}).cells());
  for (const NodeRef& each : kernel.counts) items *= static_cast<double>(each->bits);
  KernelWork work{static_cast<std::int64_t>(std::min(items, 0x1p62))};
  const auto count = [&](const Node& node) {
    if (is_elementwise(node.op) && node.type != Type::i64) ++work.operations_per_cell;
    if (!is_pinned(node.op) || node.view() == nullptr) return;
    work.bytes_per_cell +=
        size_of((*node.view())->placement.type) * (node.op == Op::atomic ? 2 : 1);
  };
  NodeWalk nodes;
  for_each_action(kernel.body, [&](const Action& action) {
    if (action.node) nodes.add(*action.node, count);
  });
  return work;
}

}  // namespace heddle::detail
