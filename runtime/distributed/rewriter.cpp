#include "runtime/distributed/rewriter.hpp"

#include "runtime/memory/storage.hpp"

namespace heddle::detail {

Rewriter::Shifted Rewriter::operand_of(const Shifted& user, const Node& operand) const {
  if (!leaves_ || operand.shaped == nullptr) return {&operand, {}};
  Coordinates offsets = user.second;
  if (const auto* shift = std::get_if<Coordinates>(&user.first->payload)) {
    for (int axis = 0; axis < max_rank; ++axis) offsets[axis] += (*shift)[axis];
  }
  return {&operand, offsets};
}

NodeRef Rewriter::copy_of(const Shifted& shifted) const {
  const Node& node = *shifted.first;
  if (node.op == Op::read || node.op == Op::coordinate) {
    return leaves_ ? leaves_(node, shifted.second)
                   : leaf_like(node, node.bits, views_(*node.view()));
  }
  // A number that is an argument is known by its address.
  if (is_literal(node.op)) return NodeRef(&node);
  auto copy = new_node(node.op, node.type, node.bits);
  copy->has_read = node.has_read;
  copy->origin = node.origin;
  copy->scope = node.scope;
  copy->payload = node.payload;
  if (leaves_ && node.op == Op::shift) copy->payload = Coordinates{};
  if (views_ && node.view() != nullptr) copy->payload = views_(*node.view());
  if (views_ && std::holds_alternative<TextRef>(node.payload)) {
    auto text = std::make_shared<Text>(node.text());
    for (Text::Hole& hole : text->holes) {
      if (hole.field) hole.field = views_(hole.field);
    }
    copy->payload = TextRef(std::move(text));
  }
  for (const NodeRef& operand : node.operands) {
    const NodeRef& added = copy->operands.emplace_back(copies_.at(operand_of(shifted, *operand)));
    if (copy->shaped == nullptr) copy->shaped = added->shaped;
  }
  return share(std::move(copy));
}

NodeRef Rewriter::rewrite(const Node& root) {
  std::vector<std::pair<Shifted, std::size_t>> path;
  const auto enter = [&](const Shifted& shifted) {
    if (!copies_.contains(shifted)) path.emplace_back(shifted, 0);
  };
  enter({&root, {}});
  while (!path.empty()) {
    auto& [shifted, next] = path.back();
    if (next < shifted.first->operands.size()) {
      enter(operand_of(shifted, *shifted.first->operands[next++]));
    } else {
      copies_.emplace(shifted, copy_of(shifted));
      path.pop_back();
    }
  }
  return copies_.at({&root, {}});
}

void Rewriter::rewrite(Actions& actions) {
  for (Action& action : actions) {
    if (action.node) action.node = rewrite(*action.node);
    rewrite(action.body);
    rewrite(action.otherwise);
  }
}

Statement Rewriter::rewrite(Statement statement) {
  if (auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
    assignment->value = rewrite(*assignment->value);
  } else if (auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
    rewrite(kernel->body);
  }
  return statement;
}

void for_each_leaf(const Statement& statement,
                   Callback<void(const Node&, const Coordinates&)> visit) {
  Rewriter([&](const Node& leaf, const Coordinates& offsets) {
    visit(leaf, offsets);
    return NodeRef(&leaf);
  }).rewrite(statement);
}

NodeRef leaf_like(const Node& leaf, std::uint64_t bits, ViewRef view) {
  auto node = new_node(leaf.op, leaf.type, bits);
  node->has_read = leaf.has_read;
  node->origin = leaf.origin;
  if (view->shape.rank > 0) node->shaped = view.get();
  node->payload = std::move(view);
  return share(std::move(node));
}

void add_copy(const ViewRef& from, const ViewRef& to, std::uint64_t time,
              std::vector<Statement>& statements) {
  const std::vector<ViewRef> sources = words_of(from), targets = words_of(to);
  for (std::size_t word = 0; word < sources.size(); ++word) {
    const NodeRef value = leaf_like(*make_read(sources[word]), time, sources[word]);
    statements.push_back({FieldAssignment{targets[word], value, {}}, {}});
  }
}

}  // namespace heddle::detail
