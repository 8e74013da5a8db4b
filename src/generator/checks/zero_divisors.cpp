#include "generator/checks/zero_divisors.hpp"

namespace heddle::detail {
namespace {

/// Unlike `make_op`, it takes operands whose kernel is no longer being recorded.
std::unique_ptr<Node> condition(Op op, std::initializer_list<NodeRef> operands) {
  auto node = new_node(op, Type::boolean);
  for (const NodeRef& operand : operands) {
    if (node->shaped == nullptr) node->shaped = operand->shaped;
    node->operands.push_back(operand);
  }
  return node;
}

// In these three, null stands for false.

NodeRef either(const NodeRef& a, const NodeRef& b) {
  return !a || a.get() == b.get() ? b : !b ? a : share(condition(Op::bit_or, {a, b}));
}

NodeRef both(const NodeRef& a, const NodeRef& b) {
  return a && b ? share(condition(Op::bit_and, {a, b})) : NodeRef();
}

NodeRef chosen(const NodeRef& choice, const NodeRef& a, const NodeRef& b) {
  const auto or_false = [](const NodeRef& x) { return x ? x : make_constant(Type::boolean, {}); };
  return a || b ? share(condition(Op::select, {choice, or_false(a), or_false(b)})) : NodeRef();
}

}  // namespace

NodeRef ZeroDivisors::known(const Node& node) const {
  const auto found = spoilt_.find(&node);
  return found != spoilt_.end() ? found->second : NodeRef();
}

NodeRef ZeroDivisors::derive(const Node& node) const {
  const auto& operands = node.operands;
  const auto of = [&](std::size_t operand) { return known(*operands[operand]); };
  if (node.op == Op::select) return either(of(0), chosen(operands[0], of(1), of(2)));

  NodeRef any;
  for (const NodeRef& operand : operands) any = either(any, known(*operand));
  if (any && node.op == Op::shift) {
    auto shifted = condition(Op::shift, {any});
    shifted->payload = node.payload;
    return share(std::move(shifted));
  }
  if (any && node.type == Type::boolean && (node.op == Op::bit_and || node.op == Op::bit_or)) {
    const auto leaves_it_open = [&](const NodeRef& side) {
      return node.op == Op::bit_and ? side : share(condition(Op::bit_not, {side}));
    };
    return either(both(of(0), either(of(1), leaves_it_open(operands[1]))),
                  both(of(1), leaves_it_open(operands[0])));
  }
  if ((node.op != Op::divide && node.op != Op::modulo) || !is_integer(node.type)) return any;
  const NodeRef& divisor = operands[1];
  if (is_literal(divisor->op) && context_.argument_of(*divisor) < 0 && divisor->bits != 0)
    return any;
  return either(any, share(condition(Op::equal, {divisor, make_constant(node.type, {})})));
}

const Node* ZeroDivisors::spoil(const Node& value) {
  // The operands of a load or a counter are checked where it takes its value.
  const auto is_done = [&](const Node& node) {
    return is_pinned(node.op) || node.op == Op::counter || spoilt_.contains(&node);
  };
  visit_operands_first(value, is_done,
                       [&](const Node& node) { spoilt_.emplace(&node, derive(node)); });
  return known(value).get();
}

}  // namespace heddle::detail
