#include "generator/graph/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "elements/statement.hpp"
#include "elements/subscripts.hpp"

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

NodeRef negation(const NodeRef& a) { return share(condition(Op::bit_not, {a})); }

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

/// Here null stands for true.
NodeRef provided(const NodeRef& a, const NodeRef& b) { return !a ? b : !b ? a : both(a, b); }

/// When that side of `&&` or `||` leaves the result to the other.
NodeRef leaves_open(const Node& logic, std::size_t side) {
  return logic.op == Op::bit_and ? logic.operands[side] : negation(logic.operands[side]);
}

NodeRef leaves_bounds(const Node& read) {
  const auto index = [](std::int64_t value) { return make_constant(Type::i64, Number(value)); };
  NodeRef any;
  for (int axis = 0; const NodeRef& subscript : subscripts_of(read)) {
    any = either(any, share(condition(Op::less, {subscript, index(0)})));
    any = either(any, share(condition(Op::less_equal, {index(read.bounds()[axis++]), subscript})));
  }
  return any;
}

}  // namespace

NodeRef Faults::known(const Node& node) const {
  const auto found = spoilt_.find(&node);
  return found != spoilt_.end() ? found->second : NodeRef();
}

NodeRef Faults::own_failure(const Node& node) const {
  if ((kinds_ & zero_divisor) != 0 && may_divide_by_zero(node))
    return share(condition(Op::equal, {node.operands[1], make_constant(node.type, {})}));
  if (node.op == Op::require && (kinds_ & fault_of(static_cast<Requirement>(node.bits))) != 0)
    return negation(node.operands[1]);
  if (is_subscripted_read(node) && source_of(node) == source_ && !node.is_sound())
    return leaves_bounds(node);
  const auto stray = strays_.find(&node);
  return stray != strays_.end() ? stray->second : NodeRef();
}

NodeRef Faults::derive(const Node& node) const {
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
  if (any && is_logic(node)) {
    return either(both(of(0), either(of(1), leaves_open(node, 1))),
                  both(of(1), leaves_open(node, 0)));
  }
  return either(any, own_failure(node));
}

const Node* Faults::spoil(const Node& value) {
  const auto is_done = [&](const Node& node) { return !may_fail(node) || spoilt_.contains(&node); };
  visit_operands_first(value, is_done,
                       [&](const Node& node) { spoilt_.emplace(&node, derive(node)); });
  return known(value).get();
}

/// Null if it always is.
NodeRef Faults::when_used(const Node& user, std::size_t operand) {
  if (user.op == Op::select && operand > 0)
    return operand == 1 ? user.operands[0] : negation(user.operands[0]);
  if (!is_logic(user)) return {};
  if (operand == 1) return leaves_open(user, 0);
  return either(NodeRef(spoil(*user.operands[1])), leaves_open(user, 1));
}

std::vector<Faults::Site> Faults::sites(const Node& value,
                                        const std::unordered_set<const Node*>& cleared,
                                        std::vector<const Node*>& needed) {
  struct Demand {
    bool is_always = false;
    NodeRef when = {};
  };
  std::unordered_map<const Node*, Demand> demands;
  std::vector<const Node*> order;
  const auto is_done = [&](const Node& node) {
    return !may_fail(node) || cleared.contains(&node) || demands.contains(&node);
  };
  visit_operands_first(value, is_done, [&](const Node& node) {
    demands[&node].is_always = &node == &value;
    order.push_back(&node);
  });

  std::vector<Site> found;
  for (; !order.empty(); order.pop_back()) {
    const Node& node = *order.back();
    const Demand& demand = demands.at(&node);
    const NodeRef when = demand.is_always ? NodeRef() : demand.when;
    if (demand.is_always) needed.push_back(&node);
    if (const NodeRef failure = own_failure(node))
      found.push_back({&node, kept_.emplace_back(failure).get(), kept_.emplace_back(when).get()});
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const auto below = demands.find(node.operands[k].get());
      if (below == demands.end() || below->second.is_always) continue;
      const NodeRef through = provided(when, when_used(node, k));
      below->second = {!through, either(below->second.when, through)};
    }
  }
  std::ranges::reverse(found);
  return found;
}

void Faults::find_inescapable(const Node& value, const std::unordered_set<const Node*>& cleared,
                              std::unordered_set<const Node*>& found) const {
  for (std::vector pending{&value}; !pending.empty();) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (!may_fail(node) || cleared.contains(&node) || !found.insert(&node).second) continue;
    const std::size_t sure = is_logic(node) ? 0 : node.op == Op::select ? 1 : node.operands.size();
    for (std::size_t k = 0; k < sure; ++k) pending.push_back(node.operands[k].get());
  }
}

Check stray_check(const Node& access, Where where) {
  return {fmt::format("{} is {} out of range, at index", describe_memory(access),
                      access.op == Op::load ? "read" : "written"),
          access.bounds().rank, where};
}

Check item_division_check(int rank, Where where) {
  return {"an integer division by zero, in work-item", rank, where};
}

std::span<const NodeRef> figures_of(const Node& require) {
  const bool compares = static_cast<Requirement>(require.bits) == Requirement::has_room;
  const auto& operands = compares ? require.operands[1]->operands : require.operands;
  return std::span(operands.data(), operands.size()).subspan(compares ? 0 : 2);
}

Check requirement_check(const Node& require, Where where) {
  const auto requirement = static_cast<Requirement>(require.bits);
  const std::span<const NodeRef> figures = figures_of(require);
  Check check{message_of(requirement, require.type), static_cast<int>(figures.size()), where};
  if (requirement != Requirement::stated) return check;
  check.what = require.text().pieces.front();
  for (const NodeRef& figure : figures) {
    const Node& bits = figure->op == Op::convert ? *figure->operands[0] : *figure;
    check.figures.push_back(bits.op == Op::bit_cast ? bits.operands[0]->type : Type::i64);
  }
  return check;
}

std::string message_of(Requirement requirement, Type type) {
  switch (requirement) {
    case Requirement::total_fits:
    case Requirement::stated: break;
    case Requirement::one_corner:
      return "the items of a group pass different corners to group_load or group_store";
    case Requirement::has_room:
      return "compact keeps more values than its result holds: the count and the room are";
    case Requirement::finite_state:
      return "step control cannot go on: an unknown or its rate is NaN or infinite";
    case Requirement::usable_step:
      return "step control cannot go on: the step is too small to advance the time, or is not a "
             "positive number. The solution may be singular, or the time may need double";
    case Requirement::has_pivot:
      return "solve_tridiagonal meets a zero pivot: a line's system is singular, or needs pivoting";
    case Requirement::finite_solution:
      return "the result of solve_tridiagonal is not finite: an operand or a ghost cell is not, a "
             "pivot is too small, or the solution overflows";
  }
  return fmt::format("a sum or product overflows {}; cast its terms to a wider type",
                     name_of(type));
}

}  // namespace heddle::detail
