#include "generator/work.hpp"

#include <set>
#include <unordered_set>

#include "elements/op_table.hpp"

namespace heddle::detail {
namespace {

void count(const Actions& actions, std::unordered_set<const Node*>& seen, KernelWork& work) {
  const auto visit = [&](const Node& node) {
    seen.insert(&node);
    if (is_elementwise(node.op) && node.type != Type::i64) ++work.operations_per_cell;
    if (!is_pinned(node.op) || node.view() == nullptr) return;
    work.bytes_per_cell +=
        size_of((*node.view())->placement.type) * (node.op == Op::atomic ? 2 : 1);
  };
  for (const Action& action : actions) {
    if (action.node) {
      visit_operands_first(
          *action.node, [&](const Node& node) { return seen.contains(&node); }, visit);
    }
    count(action.body, seen, work);
    count(action.otherwise, seen, work);
  }
}

}  // namespace

KernelWork work_of(const Stage& stage) {
  KernelWork work{stage.shape.cells()};
  const std::vector<TermId> terms = stage.needed_terms();
  work.operations_per_cell =
      stage.formula.operations(terms) + static_cast<double>(stage.reductions.size());
  std::set<std::pair<Content, std::int64_t>> streams;
  const auto add = [&](const Access& access) {
    const bool is_new = streams.emplace(access.content, access.placement.byte_offset).second;
    if (is_new && access.grid->shape.rank > 0)
      work.bytes_per_cell += access.bytes_per_cell(stage.shape);
  };
  for (const TermId term : terms) {
    if (stage.formula[term].op == Op::read) add(stage.formula.access(term));
  }
  for (const Store& store : stage.stores) add(store.target);
  return work;
}

KernelWork work_of(const ItemKernel& kernel) {
  auto items = static_cast<double>(kernel.group_size.value_or(Shape{}).cells());
  for (const NodeRef& each : kernel.counts) items *= static_cast<double>(each->bits);
  KernelWork work{static_cast<std::int64_t>(std::min(items, 0x1p62))};
  std::unordered_set<const Node*> seen;
  count(kernel.body, seen, work);
  return work;
}

}  // namespace heddle::detail
