#include "solver_values.hpp"

#include <heddle/algebra/stages.hpp>

namespace heddle::oracle {

NodeRef SolverValues::shifted(const NodeRef& node) {
  if (node->shaped == nullptr) return node;
  const int rank = node->shaped->shape.rank, main_axis = dice_.below(rank);
  Coordinates offset{};
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == main_axis || dice_.percent(20))
      offset[axis] = dice_.pick({-2, -1, -1, -1, 1, 1, 1});
    if (!has_rules_for(*node, offset)) offset[axis] = 0;
  }
  // By chance it may look like a stage of a time step.
  const NodeRef meant = node->operands.empty() ? node : extended_nodes({node}).front();
  return make_shift(meant, std::span(offset).first(rank));
}

NodeRef SolverValues::leaf() { return maybe_looked_up(plain_leaf(), 6, {}); }

NodeRef SolverValues::plain_leaf() {
  if (!world_.at_once && dice_.percent(8)) return node_of(step_index());
  if (dice_.percent(10)) return make_read(world_.scalars.front());
  NodeRef operand = dice_.pick(operands_);
  if (operand->op == Op::read && operand->shaped != nullptr && dice_.percent(15))
    operand = make_coordinate(*operand->view(), dice_.below(operand->shaped->shape.rank));
  return dice_.percent(shift_chance) ? shifted(operand) : operand;
}

NodeRef SolverValues::of_all(Type type) {
  NodeRef result = bounded_value(type, dice_.below(2));
  for (const NodeRef& operand : operands_)
    result = blend(result, dice_.percent(shift_chance) ? shifted(operand) : operand);
  return result;
}

NodeRef SolverValues::orderless(ReductionKind kind, Type type) {
  NodeRef all = of_all(type);
  if (kind == ReductionKind::min || kind == ReductionKind::max) return without_negative_zero(all);
  if (is_integer(type))
    return kind == ReductionKind::sum ? all : operation(Op::bit_or, {all, number(type, 1)});
  if (kind == ReductionKind::product)
    return operation(Op::select, {adapt(Type::boolean, all), number(type, -1), number(type, 1)});
  return make_convert(type, operation(Op::modulo, {adapt(Type::i32, all), number(Type::i32, 61)}));
}

NodeRef SolverValues::costly(const NodeRef& node) {
  const Type type = node->type;
  if (!is_floating(type)) {
    const auto part = [&](Op op, int divisor) {
      return operation(op, {node, number(type, divisor)});
    };
    return blend(blend(part(Op::divide, 3), part(Op::modulo, 7)), node);
  }
  const NodeRef root = operation(Op::sqrt, {operation(Op::fabs, {node})});
  return operation(Op::divide, {node, operation(Op::add, {root, number(type, 0.75)})});
}

NodeRef SolverValues::divergence(Type type, int levels) {
  const Type own = type == Type::boolean ? Type::u32 : type;
  const NodeRef inner = levels > 1 ? divergence(own, levels - 1) : of_all(own);
  // Half of the time the copies are separate trees, which only look alike.
  const Dice before = dice_;
  const NodeRef flux = costly(inner);
  NodeRef result = dice_.percent(50) ? flux : shifted(flux);
  for (auto count = dice_.between(1, 2); count > 0; --count) {
    if (dice_.percent(50)) {
      result = blend(result, shifted(flux));
      continue;
    }
    const NodeRef moved = shifted(inner);
    const Dice after = std::exchange(dice_, before);
    const NodeRef copy = costly(moved);
    dice_ = after;
    result = blend(result, copy);
  }
  return adapt(type, result);
}

}  // namespace heddle::oracle
