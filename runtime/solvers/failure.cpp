#include "runtime/solvers/failure.hpp"

#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail {

NodeRef failing_unless(const NodeRef& value, const NodeRef& holds, std::string message,
                       const std::vector<NodeRef>& figures) {
  auto check = new_node(Op::require, value->type, static_cast<std::uint64_t>(Requirement::stated));
  add_operand(*check, value);
  add_operand(*check, holds);
  for (const algorithms::Value figure : figures) {
    const algorithms::Value bits = figure.type() == Type::f32
                                       ? figure.bits_as(Type::i32).as(Type::i64)
                                       : figure.bits_as(Type::i64);
    add_operand(*check, bits.node());
  }
  check->payload = std::make_shared<const Text>(Text{{std::move(message)}, {}, false});
  return share(std::move(check));
}

void fail_if(const Expr<bool>& failed, std::string message, const std::vector<NodeRef>& figures,
             Where where) {
  const NodeRef checked = failing_unless(node_of(failed), (~algorithms::Value(failed)).node(),
                                         std::move(message), figures);
  const ViewRef outcome = make_scalar(device_of(checked, where), Type::boolean);
  for_each(
      1, [&](const Index& /*item*/) { algorithms::Memory(outcome).store({}, checked); }, where);
}

}  // namespace heddle::detail
