#include <algorithm>
#include <unordered_map>

#include "elements/op_table.hpp"
#include "runtime/tuning/trial_run.hpp"

namespace heddle::detail {
namespace {

class Safety {
 public:
  bool holds_for(const Actions& actions) {
    return std::ranges::all_of(actions, [&](const Action& action) {
      return (!action.node || holds_for(*action.node)) && holds_for(action.body) &&
             holds_for(action.otherwise);
    });
  }

 private:
  bool holds_for(const Node& node) {
    if (node.op == Op::print || node.op == Op::raw) return false;
    if (!is_pinned(node.op) || node.op == Op::barrier || node.is_sound()) return true;
    const Scratch* scratch = node.scratch();
    const int subscripts = scratch == nullptr                       ? (*node.view())->shape.rank
                           : scratch->kind == ScratchKind::variable ? 0
                                                                    : 1;
    return std::none_of(node.operands.begin(), node.operands.begin() + subscripts,
                        [&, axis = 0](const NodeRef& subscript) mutable {
                          return !is_slot_of_step(*subscript, node.bounds()[axis++]) &&
                                 changes_with_steps(*subscript);
                        });
  }

  /// As a probe has it.
  static bool is_slot_of_step(const Node& subscript, std::int64_t bound) {
    return subscript.op == Op::modulo && subscript.operands[0]->op == Op::step_index &&
           is_literal(subscript.operands[1]->op) &&
           std::cmp_equal(subscript.operands[1]->bits, bound);
  }

  bool changes_with_steps(const Node& root) {
    visit_operands_first(
        root, [&](const Node& node) { return changes_.contains(&node); },
        [&](const Node& node) {
          changes_[&node] = is_pinned(node.op) || node.op == Op::read ||
                            node.op == Op::step_index ||
                            std::ranges::any_of(
                                node.operands, [&](auto& each) { return changes_.at(each.get()); });
        });
    return changes_.at(&root);
  }

  std::unordered_map<const Node*, bool> changes_;
};

}  // namespace

bool is_safe_to_try(const StepGraph& graph) {
  return std::ranges::all_of(graph.nodes(), [](const GraphNode& node) {
    return !node.body && (node.items == nullptr || Safety().holds_for(node.items->body));
  });
}

}  // namespace heddle::detail
