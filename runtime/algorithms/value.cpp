#include "runtime/algorithms/value.hpp"

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"

namespace heddle::detail::algorithms {
namespace {

std::pair<NodeRef, NodeRef> in_one_type(const Value& a, const Value& b) {
  if (a.type() == b.type()) return {a.node(), b.node()};
  if (b.node()->op == Op::constant) return {a.node(), b.as(a.type()).node()};
  if (a.node()->op == Op::constant) return {a.as(b.type()).node(), b.node()};
  internal_error("the operands of an algorithm differ in type");
}

}  // namespace

Value Value::as(Type type) const {
  const bool keeps_value = is_floating(type) || !is_floating(node_->type);
  if (node_->op != Op::constant || type == Type::boolean || !keeps_value) {
    return make_convert(type, node_);
  }
  const std::uint64_t bits = is_floating(type)
                                 ? literal_of(type, number_of(node_->type, node_->bits))
                                 : wrap_literal(type, node_->bits);
  return share(new_node(Op::constant, type, bits));
}

Value Value::bits_as(Type type) const {
  return type == node_->type ? node_ : make_op(Op::bit_cast, type, node_);
}

Value Value::arithmetic(Op op, const Value& a, const Value& b) {
  const auto [left, right] = in_one_type(a, b);
  return make_op(op, left->type, left, right);
}

Value Value::comparison(Op op, const Value& a, const Value& b) {
  const auto [left, right] = in_one_type(a, b);
  return make_op(op, Type::boolean, left, right);
}

Value choose(const Value& condition, const Value& if_true, const Value& if_false) {
  const auto [left, right] = in_one_type(if_true, if_false);
  return make_op(Op::select, left->type, condition.node(), left, right);
}

Value required(const Value& value, const Value& holds, Requirement what) {
  auto node = new_node(Op::require, value.type(), static_cast<std::uint64_t>(what));
  add_operand(*node, value.node());
  add_operand(*node, holds.node());
  return share(std::move(node));
}

Value identity(ReductionKind kind, Type type) {
  switch (kind) {
    case ReductionKind::sum: return Value(0).as(type);
    case ReductionKind::product: return Value(1).as(type);
    case ReductionKind::min: return share(new_node(Op::constant, type, highest_literal(type)));
    case ReductionKind::max: return share(new_node(Op::constant, type, lowest_literal(type)));
  }
  internal_error("an unknown reduction");
}

Value combine(ReductionKind kind, const Value& a, const Value& b) {
  switch (kind) {
    case ReductionKind::sum: return a + b;
    case ReductionKind::product: return a * b;
    case ReductionKind::min: return Value::arithmetic(Op::min, a, b);
    case ReductionKind::max: return Value::arithmetic(Op::max, a, b);
  }
  internal_error("an unknown reduction");
}

Value combine(ReductionKind kind, std::span<const Value> values) {
  if (values.size() == 1) return values[0];
  const std::size_t half = values.size() / 2;
  return combine(kind, combine(kind, values.first(half)), combine(kind, values.subspan(half)));
}

Value Memory::load(const Values& subscripts) const {
  std::vector<NodeRef> nodes;
  for (const Value& subscript : subscripts) nodes.push_back(subscript.as(Type::i64).node());
  return record_sound_load(place_, nodes);
}

void Memory::store(const Values& subscripts, const Value& value) const {
  const Value element = load(subscripts);
  record_store(element.node(), value.as(element.type()).node());
}

Memory local_array(Type type, std::int64_t size, Where where) {
  return declare_scratch(ScratchKind::local_array, type, size, where);
}

Variable::Variable(const Value& initial)
    : memory_(declare_scratch(ScratchKind::variable, initial.type(), 1, {})) {
  set(initial);
}

OpenBranch when(const Value& condition, Callback<void()> body) {
  return OpenBranch(record_if(condition.node(), body, {}));
}

void loop(const Value& begin, const Value& end, const Value& step, Callback<void(Value)> body) {
  const auto index = [](const Value& value) { return value.as(Type::i64).node(); };
  const auto iterate = [&](const Index& i) { body(i); };
  record_for(index(begin), index(end), index(step), iterate, {});
}

}  // namespace heddle::detail::algorithms
