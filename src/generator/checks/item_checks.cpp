#include "generator/checks/item_checks.hpp"

#include <algorithm>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// With no axes for what has no subscript.
Shape bounds_of(const Node& node) {
  if (const ViewRef* view = node.view()) return (*view)->shape;
  const Scratch* scratch = node.scratch();
  if (scratch == nullptr || scratch->kind == ScratchKind::variable) return {};
  return {1, {scratch->size, 1, 1, 1}};
}

std::string memory_of(const Node& node) {
  if (const ViewRef* view = node.view()) return describe(**view);
  constexpr std::array kinds{"Var", "PrivateArray", "LocalArray", "Table"};
  const Scratch& scratch = *node.scratch();
  return fmt::format("a {} ({})", kinds[static_cast<std::size_t>(scratch.kind)], scratch.size);
}

}  // namespace

void ItemChecks::check_divisions(const Action& action, Value mask, std::span<const Value> item,
                                 Where where, ValueOfNode value_of) {
  if (!action.node) return;
  const Node& node = *action.node;
  const auto check = [&](const Node& used) {
    const Node* is_spoilt = divisors_.spoil(used);
    if (is_spoilt == nullptr) return;
    const std::string target = node.view() != nullptr ? " for " + memory_of(node) : "";
    reporter_.report(builder_.both(mask, value_of(*is_spoilt)),
                     {fmt::format("an integer division by zero{}, in work-item", target),
                      static_cast<int>(item.size()), where},
                     item);
  };
  if (action.kind == Action::Kind::branch) return check(node);
  for (const NodeRef& operand : node.operands) check(*operand);
}

void ItemChecks::check_stored(const Node& node, const Values& operands, Value mask, Where where) {
  if (!checks_nan_ || node.op == Op::load || node.view() == nullptr || !is_floating(node.type))
    return;
  const Node& value = *node.operands.back();
  if (value.view() != nullptr) return;  // it only copies
  const Value is_nan = builder_.apply(Op::isnan, Type::boolean, {operands.back()});
  reporter_.report(builder_.both(mask, is_nan),
                   {"a NaN is stored in " + memory_of(node) + ", at", bounds_of(node).rank, where},
                   operands);
}

Value ItemChecks::guard(const Node& node, const Values& operands, Value mask, Where where,
                        Callback<Value(Value)> evaluate) {
  Builder& b = builder_;
  const Shape bounds = bounds_of(node);
  Value fits = b.boolean(true);
  for (int axis = 0; axis < bounds.rank; ++axis) {
    fits = b.both(fits, b.is_within(operands[axis], {0, bounds[axis] - 1}));
  }
  const auto go_on = [&](Value lanes) {
    check_stored(node, operands, lanes, where);
    return evaluate(lanes);
  };
  if (b.literal(fits) == 1) return go_on(mask);

  const char* verb = node.op == Op::load ? "read" : "written";
  reporter_.report(
      b.both(mask, b.negation(fits)),
      {fmt::format("{} is {} out of range, at index", memory_of(node), verb), bounds.rank, where},
      operands);
  const Value lanes = b.both(mask, fits);
  const int result =
      node.op == Op::store ? -1 : b.declare("checked", width_, b.constant(node.type, 0));
  b.branch(b.any_lane(lanes), [&] {
    const Value value = go_on(b[lanes].lanes > 1 ? lanes : b.boolean(true));
    if (result >= 0) b.set(result, value);
  });
  return result >= 0 ? b.get(result) : no_value;
}

Where line_of_first(std::span<const Action> actions, Where otherwise) {
  const auto user = std::ranges::find_if(actions, [](const Action& action) {
    return action.kind != Action::Kind::evaluate || action.node->op != Op::load;
  });
  return user == actions.end() || located("", user->where).empty() ? otherwise : user->where;
}

}  // namespace heddle::detail
