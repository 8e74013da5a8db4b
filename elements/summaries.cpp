#include <algorithm>

#include "elements/contraction.hpp"
#include "elements/node.hpp"

namespace heddle::detail {
namespace {

std::uint8_t faults_of(const Node& node) {
  // These are checked where they take their value. A load passes its faults on to its users.
  if (node.op == Op::counter || (is_pinned(node.op) && node.op != Op::load)) return 0;
  unsigned faults = 0;
  if (may_divide_by_zero(node)) faults = zero_divisor;
  if (node.op == Op::require) faults = fault_of(static_cast<Requirement>(node.bits));
  if (node.op == Op::load && !node.operands.empty() && (node.scope != 0 || !node.is_sound()))
    faults = stray_subscript;
  for (const NodeRef& operand : node.operands) faults |= operand->faults;
  return static_cast<std::uint8_t>(faults);
}

}  // namespace

Shape Node::bounds() const {
  if (op != Op::load && op != Op::store && op != Op::atomic) return {};
  if (const ViewRef* field = view()) return (*field)->shape;
  return scratch()->kind == ScratchKind::variable ? Shape{} : Shape{1, {scratch()->size, 1, 1, 1}};
}

bool may_divide_by_zero(const Node& node) {
  if ((node.op != Op::divide && node.op != Op::modulo) || !is_integer(node.type)) return false;
  const Node& divisor = *node.operands[1];
  return !is_literal(divisor.op) || divisor.is_argument || divisor.bits == 0;
}

NodeRef share(std::unique_ptr<Node> node) {
  node->faults = faults_of(*node);
  for (const NodeRef& operand : node->operands)
    node->shift_depth = std::max(node->shift_depth, operand->shift_depth);
  if (node->op == Op::shift) node->shift_depth = node->operands[0]->operands.empty() ? 1 : 2;
  plan_contraction(*node);
  return NodeRef(node.release());
}

}  // namespace heddle::detail
