#include "generator/lower/checks/item_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace heddle::detail {

ItemChecks::ItemChecks(Builder& builder, KernelOperands& operands, ItemMemory& memory,
                       NodeValues& values, const ItemLaunch& launch, const ItemKernel& kernel,
                       const Shadows& shadows, const Context& context, int width)
    : b_(builder),
      memory_(memory),
      values_(values),
      item_(std::span(launch.item_ids).first(kernel.rank)),
      context_(context),
      width_(width),
      reporter_(builder, operands, context),
      races_(builder, operands, reporter_, launch, kernel, shadows, width),
      faults_(failed_solve |
              (context.guards() ? zero_divisor | unmet_requirement | stray_subscript : 0)),
      known_(builder) {}

ItemChecks::Scope::~Scope() {
  const auto forget = [](auto& set, auto& in_order, std::size_t kept) {
    for (; in_order.size() > kept; in_order.pop_back()) set.erase(in_order.back());
  };
  checks_.known_.keep(known_);
  forget(checks_.cleared_, checks_.cleared_in_order_, cleared_);
  forget(checks_.reported_, checks_.reported_in_order_, reported_);
}

bool ItemChecks::is_news(Value fails) {
  if (b_.literal(fails) == 0 || !reported_.insert(fails).second) return false;
  reported_in_order_.push_back(fails);
  return true;
}

void ItemChecks::report_stray(const Node& load, Value fails, const Values& subscripts) {
  if (block_around_loops_ < 0 || load.bounds().cells() == 0)
    return reporter_.report(fails, stray_check(load, load_lines_.at(&load)), subscripts);
  KeptStray& kept = kept_.emplace_back(KeptStray{&load, {}});
  for (const Value wide : subscripts) {
    const Value subscript = b_.narrowed(wide);
    const int variable = b_.declare_in(block_around_loops_, "stray", b_[subscript].type);
    b_.set(variable, b_.select(fails, subscript, b_.get(variable)));
    kept.variables.push_back(variable);
  }
}

void ItemChecks::around_loop(const Action& loop, Callback<void()> emit) {
  bool returns = false, waits = false;
  for_each_action(loop.body, [&](const Action& action) {
    waits = waits || (action.kind == Action::Kind::evaluate && action.node->op == Op::barrier);
    returns = returns || (action.kind == Action::Kind::jump && action.jump == Jump::return_item);
  });
  const bool is_outermost = block_around_loops_ < 0 && width_ == 1 && !returns;
  if (is_outermost) block_around_loops_ = b_.present_block();
  const std::size_t known = kept_.size();
  const bool outer = std::exchange(faults_end_loop_, !loop.node && !waits);
  emit();
  faults_end_loop_ = outer;
  // Copies of a guarded body cost a GPU more than they save, where the data sets the rounds.
  Instruction& made = b_.kernel().instructions.back();
  if (kept_.size() > known && context_.target.architecture == Architecture::gpu &&
      made.code == Code::loop && !made.operands.empty() && !b_.literal(made.operands[2])) {
    made.bits = static_cast<std::uint64_t>(LoopHint::keep_rolled);
  }
  if (!is_outermost) return;
  block_around_loops_ = -1;
  for (const auto& [load, variables] : std::exchange(kept_, {})) {
    Values subscripts;
    for (const int variable : variables)
      subscripts.push_back(b_.convert(Type::i64, b_.get(variable)));
    report_stray(*load, b_.negation(is_in_range(*load, subscripts)), subscripts);
  }
}

void ItemChecks::expect(std::span<const Action> actions) {
  expected_ = {};
  const auto user = std::ranges::find_if_not(actions, is_load);
  if (user == actions.begin() || user == actions.end() || !user->node) return;
  if (user->kind == Action::Kind::branch)
    return faults_.find_inescapable(*user->node, cleared_, expected_);
  for (const NodeRef& operand : user->node->operands)
    faults_.find_inescapable(*operand, cleared_, expected_);
}

void ItemChecks::check_use(const Node& value, Value mask, Where where, ValueOfNode value_of) {
  const std::size_t known = cleared_in_order_.size();
  const std::vector<Faults::Site> sites = faults_.sites(value, cleared_, cleared_in_order_);
  for (const Node* node : std::span(cleared_in_order_).subspan(known)) cleared_.insert(node);
  for (const auto [node, failure, counts] : sites) {
    Value fails = b_.both(mask, value_of(*failure));
    if (counts != nullptr && !reported_.contains(fails)) fails = b_.both(fails, value_of(*counts));
    if (!is_news(fails)) continue;
    if (node->op == Op::load) {
      Values subscripts;
      for (const NodeRef& each : node->operands) subscripts.push_back(value_of(*each));
      report_stray(*node, fails, subscripts);
    } else if (node->op == Op::require) {
      Values figures;
      for (const NodeRef& figure : figures_of(*node)) figures.push_back(value_of(*figure));
      reporter_.report(fails, requirement_check(*node, where), figures);
    } else {
      reporter_.report(fails, item_division_check(static_cast<int>(item_.size()), where), item_);
    }
    if (faults_end_loop_) b_.branch(b_.any_lane(fails), [&] { b_.jump(Jump::break_loop); });
  }
}

Value ItemChecks::is_in_range(const Node& node, const Values& operands) {
  Value fits = b_.boolean(true);
  if (!context_.options.checked && (!context_.guards() || node.is_sound())) return fits;
  const Shape bounds = node.bounds();
  for (int axis = 0; axis < bounds.rank; ++axis)
    fits = b_.both(fits, known_.is_below(operands[axis], bounds[axis]));
  return b_.literal(fits) ? fits : b_.named(fits, "in_range");
}

Value ItemChecks::load(const Node& node, const Values& operands, Value mask, Value fits,
                       Where where, ValueOfNode value_of) {
  if (b_.literal(fits) != 1) {
    NodeRef is_stray = share(new_node(Op::load, Type::boolean));
    values_[is_stray.get()] = b_.negation(fits);
    faults_.add_stray(node, std::move(is_stray));
    load_lines_[&node] = where;
    if (expected_.contains(&node)) check_use(node, mask, where, value_of);
  }
  fits = b_.both(fits, memory_.keeps(node, operands));
  races_.note(node, operands, memory_, b_.both(mask, fits), where);
  return memory_.evaluate(node, operands, mask, fits);
}

/// `before` is what an atomic has found.
void ItemChecks::check_nan(const Node& node, const Values& operands, Value before, Value mask,
                           Where where) {
  if (node.view() == nullptr || !is_floating(node.type)) return;
  const auto is_nan = [&](Value value) { return b_.apply(Op::isnan, Type::boolean, {value}); };
  Value fails = b_.boolean(false);
  if (node.op == Op::atomic && static_cast<AtomicKind>(node.bits) == AtomicKind::add) {
    const Value after = b_.apply(Op::add, before, operands.back());
    fails = b_.both(is_nan(after), b_.negation(is_nan(before)));
  } else if (const Node& value = *node.operands.back(); value.view() == nullptr) {
    fails = is_nan(operands.back());  // since it does more than copy
  }
  reporter_.report(
      b_.both(mask, fails),
      {"a NaN is stored in " + describe_memory(node) + ", at", node.bounds().rank, where},
      operands);
}

Value ItemChecks::act(const Node& node, const Values& operands, Value mask, Where where) {
  races_.note(node, operands, memory_, mask, where);
  const Value result = memory_.evaluate(node, operands, mask, b_.boolean(true));
  if (context_.options.check_nan) check_nan(node, operands, result, mask, where);
  return result;
}

Value ItemChecks::evaluate(const Node& node, const Values& operands, Value mask, Where where,
                           ValueOfNode value_of) {
  const Value fits = is_in_range(node, operands);
  if (node.op == Op::load) return load(node, operands, mask, fits, where, value_of);
  // A subscript that a fault has spoilt is not the cause of a stray write.
  const std::span all(node.operands.data(), node.operands.size());
  const auto subscripts = static_cast<std::size_t>(node.bounds().rank);
  for (const NodeRef& each : all.first(subscripts)) check_use(*each, mask, where, value_of);
  const Value fails = b_.both(mask, b_.negation(fits));
  const bool reports = is_news(fails);
  for (const NodeRef& each : all.subspan(subscripts)) check_use(*each, mask, where, value_of);
  const Value is_kept = memory_.keeps(node, operands);
  const bool keeps_all = b_.literal(is_kept) == 1;
  if (b_.literal(fits) == 1 && keeps_all) return act(node, operands, mask, where);

  const int result =
      node.op == Op::store ? -1 : b_.declare("old", width_, b_.constant(node.type, 0));
  const auto write_all = [&](Value lanes) {
    const Value value = act(node, operands, lanes, where);
    if (result >= 0) b_.set(result, value);
  };
  const auto write = [&](Value lanes) {
    if (keeps_all) return write_all(lanes);
    const Value kept = b_.both(lanes, is_kept);
    b_.branch(b_.any_lane(kept), [&] { write_all(b_[kept].lanes > 1 ? kept : b_.boolean(true)); });
  };
  const auto report = [&](Value lanes) {
    if (reports) reporter_.report(lanes, stray_check(node, where), operands);
  };
  if (b_[fits].lanes == 1) {
    b_.branch(
        fits, [&] { write(mask); }, [&] { report(mask); });
  } else {
    report(fails);
    const Value lanes = b_.both(mask, fits);
    const Value is_whole = b_.all_lanes(lanes);  // the usual case, and the quicker test
    b_.branch(b_.apply(Op::bit_or, is_whole, b_.any_lane(lanes)), [&] { write(lanes); });
  }
  return result >= 0 ? b_.get(result) : no_value;
}

}  // namespace heddle::detail
