#include "elements/host_numbers.hpp"

#include <cmath>
#include <unordered_map>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"

namespace heddle::detail {
namespace {

/// The argument of a statement that runs now may fade to 0, as `std::exp(-t)` does.
bool is_fatal(long double misfit) { return std::fabs(misfit) > 1 || is_recording_program(); }

}  // namespace

double narrowed(long double value) {
  const auto held = static_cast<double>(value);
  if (held != value && (held == 0 || std::isinf(held)) && is_fatal(value)) {
    fail("the number {} does not fit double, the widest type that a device has", value);
  }
  return held;
}

NodeRef make_host_number(Type type, Number value) {
  if (!is_floating(type)) return make_number(type, value);
  auto node = new_node(Op::number, loaded_type(type), nearest_literal(type, value));
  node->payload = type == Type::f16 ? floating_value(Type::f32, node->bits) : double_of(value);
  if (is_out_of_range(type, value)) {
    node->payload = node->misfit = double_of(value);
    node->misfit_type = type;
  }
  return share(std::move(node));
}

void check_baked(Type type, Number value, Where where) { literal_of(type, value, where); }

void check_host_numbers(const Node& value, Where where) {
  if (value.misfit != 0 && is_fatal(value.misfit)) {
    check_baked(value.misfit_type, Number(value.misfit), where);
  }
}

NodeRef for_storing(Type stored, NodeRef value) {
  if (stored != Type::f16) return value;
  std::unordered_map<const Node*, NodeRef> rebuilt;
  const auto is_done = [&](const Node& node) {
    return (node.op != Op::select && node.written() == 0) || node.type != Type::f32 ||
           rebuilt.contains(&node);
  };
  const auto latest = [&](const NodeRef& node) {
    const auto found = rebuilt.find(node.get());
    return found != rebuilt.end() ? found->second : node;
  };
  visit_operands_first(*value, is_done, [&](const Node& node) {
    NodeRef result(&node);
    if (node.op != Op::select) {
      result = make_host_number(stored, Number(node.written()));
    } else if (NodeRef a = latest(node.operands[1]), b = latest(node.operands[2]);
               a.get() != node.operands[1].get() || b.get() != node.operands[2].get()) {
      result = make_op(Op::select, node.type, node.operands[0], std::move(a), std::move(b));
    }
    rebuilt.emplace(&node, std::move(result));
  });
  return latest(value);
}

Number rule_number(const BoundaryRule& rule, Type stored, Where where) {
  // A slope is no value of a cell.
  const Type held = rule.kind >= BoundaryKind::neumann ? loaded_type(stored) : stored;
  return number_of(loaded_type(stored), literal_of(held, rule.number, where));
}

}  // namespace heddle::detail
