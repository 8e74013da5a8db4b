#include "runtime/solvers/failure.hpp"

#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail {

void fail_if(const Expr<bool>& failed, std::string message, const std::vector<NodeRef>& figures,
             Where where) {
  using algorithms::Value;
  auto check =
      new_node(Op::require, Type::boolean, static_cast<std::uint64_t>(Requirement::stated));
  add_operand(*check, node_of(failed));
  add_operand(*check, (~Value(failed)).node());
  for (const Value figure : figures) {
    const Value bits = figure.type() == Type::f64 ? figure.bits_as(Type::i64)
                                                  : figure.bits_as(Type::i32).as(Type::i64);
    add_operand(*check, bits.node());
  }
  check->payload = std::make_shared<const Text>(Text{{std::move(message)}, {}, false});
  const NodeRef checked = share(std::move(check));
  const ViewRef outcome = make_scalar(device_of(checked, where), Type::boolean);
  for_each(
      1, [&](const Index& /*item*/) { algorithms::Memory(outcome).store({}, checked); }, where);
}

}  // namespace heddle::detail
