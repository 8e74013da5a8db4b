#include "elements/moved_reads.hpp"

#include "elements/node_walk.hpp"
#include "elements/recorder.hpp"
#include "elements/subscripts.hpp"
#include "elements/substitute.hpp"

namespace heddle::detail {

Statement ReadMover::copy_of(Statement statement) {
  if (auto* assignment = std::get_if<FieldAssignment>(&statement.action)) move(assignment->value);
  if (auto* kernel = std::get_if<ItemKernel>(&statement.action)) move(kernel->body);
  change_substitute(statement, [this](NodeRef& tree) { move(tree); });
  return statement;
}

void ReadMover::move(Actions& actions) {
  for (Action& action : actions) {
    if (action.node) move(action.node);
    move(action.body);
    move(action.otherwise);
  }
}

void ReadMover::move(NodeRef& root) {
  if (root->origin == reads_nothing) return;
  visit_operands_first(
      *root,
      [&](const Node& node) { return node.origin == reads_nothing || copies_.contains(&node); },
      [&](const Node& node) { copies_.emplace(&node, copy_of(node)); });
  root = copies_.at(root.get());
}

NodeRef ReadMover::copy_of(const Node& node) {
  auto copy = std::make_unique<Node>(node);
  copy->origin = current_origin();
  for (NodeRef& operand : copy->operands) {
    if (operand->origin == reads_nothing) continue;
    const bool gives_shape = operand->shaped == node.shaped;
    operand = copies_.at(operand.get());
    if (gives_shape) copy->shaped = operand->shaped;
  }
  if (node.op == Op::read) {
    change_(*copy);
    if (node.shaped != nullptr) copy->shaped = copy->view()->get();
  } else if (is_subscripted_read(node) && node.view() != nullptr && node.operands.size() > 1) {
    if (const GridRef& grid = (*copy->operands[0]->view())->grid; grid != (*node.view())->grid) {
      View view = **node.view();
      view.grid = grid;
      copy->payload = std::make_shared<const View>(std::move(view));
    }
  }
  return NodeRef(copy.release());
}

void for_each_node(const Statement& statement, Callback<void(const Node&)> visit) {
  NodeWalk walk;
  if (statement.substitute)
    statement.substitute->for_each_tree([&](const NodeRef& tree) { walk.add(*tree, visit); });
  if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action))
    walk.add(*assignment->value, visit);
  if (const auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
    for_each_action(kernel->body, [&](const Action& action) {
      if (action.node) walk.add(*action.node, visit);
    });
  }
}

}  // namespace heddle::detail
