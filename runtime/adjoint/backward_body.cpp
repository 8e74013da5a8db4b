// Goes through the operations from the last to the first. A member's home has the derivative by the
// value that the member holds at that point. What is owed to its other values waits as trees.
#include <algorithm>
#include <functional>
#include <heddle/runtime/algorithms/axis_reductions.hpp>
#include <ranges>
#include <set>

#include "elements/subscripts.hpp"
#include "runtime/adjoint/bundles.hpp"
#include "runtime/adjoint/derivative_body.hpp"
#include "runtime/algorithms/value.hpp"

namespace heddle::detail::autodiff {
namespace {

class BackwardRecorder {
 public:
  BackwardRecorder(DerivativeBody& body, const Activity& activity)
      : body_(body),
        graph_(body.graph),
        trees_(body.trees),
        activity_(activity),
        accounts_(graph_.values.size()),
        held_(graph_.last) {
    for (const auto& [member, value] : held_)
      accounts_[value].is_in_home = body.fields.homes.contains(member) && activity.is_active(value);
  }

  void record(std::span<const BackwardGroup> groups) {
    auto group = groups.begin();
    for (const Operation& each : std::views::reverse(graph_.operations)) {
      where_ = each.where;
      const bool counts = group != groups.end() && std::ranges::count(group->operations, &each) > 0;
      if (counts || each.kind == Operation::Kind::linear) make_way_for(each);
      if (each.kind == Operation::Kind::swap) {
        if (counts) swap_contents(body_.home(each.member), body_.home(each.other), where_);
        held_[each.other] = each.result;
      } else if (each.kind == Operation::Kind::linear) {
        transpose(each);
      } else if (counts) {
        take_seed(each, std::ranges::count(group->transparent, &each) > 0);
      }
      held_[each.member] = each.before;
      if (counts && group->operations.back() == &each) pass_on(*group++);
    }
    settle_debts();
    for (const auto& [member, value] : graph_.first) {
      if (body_.fields.homes.contains(member)) settle(member);
    }
  }

 private:
  struct Account {
    bool is_in_home = false;  // otherwise what the home holds counts as 0
    std::vector<NodeRef> terms;
    std::vector<std::function<void(const ViewRef&)>> updates;  // of a few cells

    bool has_debts() const { return !terms.empty() || !updates.empty(); }
  };

  NodeRef plus(const NodeRef& total, const NodeRef& term) const {
    if (!total) return term;
    const Node& product = under_shifts(*term);
    if (product.op != Op::multiply || !graph_.model->has_fma)
      return make_op(Op::add, term->type, total, term);
    const auto factor = [&](int k) {
      if (term->op != Op::shift) return product.operands[k];
      const auto offsets = std::span(std::get<Coordinates>(term->payload));
      return make_shift(product.operands[k], offsets.first(term->shaped->shape.rank));
    };
    const bool is_shifted_once = term->op != Op::shift || term->operands[0].get() == &product;
    return is_shifted_once ? make_op(Op::fma, term->type, factor(0), factor(1), total)
                           : make_op(Op::add, term->type, total, term);
  }

  /// Makes the home hold all that its value is owed so far.
  void settle(MemberId member) {
    Account& account = accounts_[held_.at(member)];
    const ViewRef home = body_.home(member);
    if (!account.is_in_home || !account.terms.empty()) {
      NodeRef total = account.is_in_home ? make_read(home) : NodeRef();
      for (const NodeRef& term : account.terms) total = plus(total, term);
      assign(home, total ? total : zero_for(home), where_);
    }
    for (const auto& update : account.updates) update(home);
    account = {true, {}, {}};
  }

  /// All at once, so that what their terms share is computed once.
  void settle_debts() {
    for (const auto& [member, value] : held_) {
      if (value != no_value && accounts_[value].has_debts()) settle(member);
    }
    seeds_in_use_.clear();
  }

  /// Debts wait, and gather more, until an operation meets a home that they read or change.
  void make_way_for(const Operation& operation) {
    const auto is_busy = [&](MemberId member) {
      return accounts_[held_.at(member)].has_debts() || seeds_in_use_.contains(member);
    };
    if (operation.kind == Operation::Kind::swap || operation.kind == Operation::Kind::linear ||
        (graph_.member_of(operation.result).grid->shape.rank > 0 && is_busy(operation.member)))
      settle_debts();
  }

  /// Takes the derivative by its result from the home, and leaves that of the cells that it keeps.
  void take_seed(const Operation& operation, bool is_transparent) {
    settle(operation.member);
    const ViewRef home = body_.home(operation.member);
    const bool is_needed = activity_.is_active(operation.before);
    const bool keeps_any = operation.keeps_cells && is_needed && !is_transparent;
    if (is_transparent && is_needed) accounts_[operation.before].is_in_home = true;
    if (!has_own_seed(graph_, operation)) {
      trees_.place(derivative_of(operation.result), home);
      if (keeps_any) accounts_[operation.before].terms.push_back(rim_of(operation, home));
      return;
    }
    // A copy of a few cells, so that no second buffer is needed for the home.
    if (activity_.is_term_varied[operation.value]) {
      const ViewRef seed =
          body_.fields.make(home->placement.type, operation.shape, operation.wraps, "seed");
      assign(seed, cells_of(operation, home), where_);
      trees_.place(derivative_of(operation.result), seed);
    }
    if (!keeps_any) return;
    body_.apply(operation, home, zero_for(home));
    accounts_[operation.before].is_in_home = true;
  }

  /// For all its results at once.
  void transpose(const Operation& map) {
    const auto is_active = [&](ValueId value) { return activity_.is_active(value); };
    if (map.result != map.results.back() || std::ranges::none_of(map.results, is_active)) return;
    std::vector<ViewRef> from;
    for (const ValueId result : map.results) {
      const MemberId member = graph_.values[result].member;
      settle(member);
      from.push_back(body_.home(member));
    }
    const std::vector<ViewRef> to = body_.apply_map(map, from, true);
    for (std::size_t k = 0; k < to.size(); ++k) {
      if (is_active(map.inputs[k])) accounts_[map.inputs[k]].terms.push_back(make_read(to[k]));
    }
  }

  static NodeRef rim_of(const Operation& operation, const ViewRef& home) {
    NodeRef value = zero_for(home);
    for (int axis = 0; axis < operation.shape.rank; ++axis) {
      const algorithms::Value cell = make_coordinate(home, axis);
      const std::int64_t first = operation.target.axes[axis].origin;
      value =
          choose((cell < first) | (first + operation.shape[axis] <= cell), make_read(home), value)
              .node();
    }
    return value;
  }

  NodeRef cells_of(const Operation& operation, const ViewRef& home) {
    if (operation.kind == Operation::Kind::assign)
      return make_read(part_of(home, operation.shape, operation.target.axes));
    const Frame frame = frame_of(operation);
    std::vector<NodeRef> cell;
    for (const TermId subscript : operation.subscripts) cell.push_back(trees_.of(subscript, frame));
    return algorithms::choose(trees_.of(operation.condition, frame),
                              subscripted_read(home, cell, sound_access), zero_for(home))
        .node();
  }

  /// Along the axes that have no bit, which are left with one cell.
  NodeRef summed(NodeRef values, Frame& frame, unsigned kept_axes) {
    const Shape all = frame.shape;
    for (int axis = 0; axis < all.rank; ++axis) {
      if ((kept_axes >> axis & 1) != 0) continue;
      frame.wraps &= ~(1U << axis);
      const Shape before = frame.shape;
      frame.shape.extents[axis] = 1;
      if (kept_axes == 0 || before[axis] == 1) continue;
      const ViewRef sums = body_.fields.make(values->type, frame.shape, 0, "sums");
      submit_axis_reduction(ReductionKind::sum, slice_view(sums, axis, 0, where_),
                            trees_.shaped(values, before), axis, where_);
      values = make_read(sums);
    }
    if (kept_axes != 0 || all.rank == 0) return values;
    const ViewRef total = make_scalar(body_.fields.device, values->type);
    assign(std::array{Assignment{total, trees_.shaped(values, all), ReductionKind::sum}}, where_);
    return make_read(total);
  }

  static unsigned axes_in(const std::array<AxisMap, max_rank>& maps) {
    unsigned axes = 0;
    for (const AxisMap& map : maps) axes |= map.source >= 0 ? 1U << map.source : 0;
    return axes;
  }

  void owe(const Bundle& bundle) {
    Account& account = accounts_[bundle.value];
    Frame frame = bundle.frame;
    NodeRef total;
    for (const auto& [amount, offsets] : bundle.parts) {
      const Coordinates back = negated(offsets);
      const NodeRef term =
          make_shift(trees_.of(amount, frame), std::span(back).first(frame.shape.rank));
      if (bundle.is_whole) {
        account.terms.push_back(term);
      } else {
        total = plus(total, term);
      }
    }
    if (bundle.is_whole) return;
    total = summed(total, frame, axes_in(bundle.axes));
    if (graph_.member_of(bundle.value).grid->shape.rank == 0) return account.terms.push_back(total);
    frame.shape.rank = std::max(frame.shape.rank, 1);
    account.updates.emplace_back([=, this, axes = bundle.axes](const ViewRef& home) {
      const ViewRef cells = part_of(home, frame.shape, axes);
      assign(cells, plus(make_read(cells), total), where_);
    });
  }

  /// Along which its subscripts change.
  unsigned axes_of_gather(TermId gather) const {
    const Formula& formula = graph_.formula;
    unsigned axes = 0;
    for (const TermId term : formula.needed_by(graph_.subscripts_of(gather))) {
      if (formula[term].op == Op::coordinate) axes |= 1U << formula[term].bits;
      if (formula[term].op == Op::read) axes |= axes_in(formula.access(term).placement.axes);
    }
    return axes;
  }

  /// Such as the corners of an interpolation, which are sorted and added together.
  void owe_to_gathers(ValueId value, unsigned axes, std::span<const BackwardGroup::Flow> flows,
                      const Frame& whole) {
    std::vector<NodeRef> amounts;
    std::vector<std::vector<TermId>> subscripts;
    Frame frame;
    for (const auto& [gather, amount] : flows) {
      frame = whole;
      amounts.push_back(summed(trees_.of(amount, whole), frame, axes));
      subscripts.push_back(graph_.subscripts_of(gather));
    }
    const SortedCells cells =
        body_.sorted(graph_.member_of(value).grid->shape, subscripts, no_term, frame, where_);
    accounts_[value].updates.emplace_back(
        [=, this](const ViewRef& home) { add_at(body_.fields, home, cells, amounts, where_); });
  }

  void pass_on(const BackwardGroup& group) {
    for (const Bundle& bundle : bundles_of(graph_, group)) owe(bundle);
    std::map<std::pair<ValueId, unsigned>, std::vector<BackwardGroup::Flow>> gathers;
    for (const BackwardGroup::Flow& flow : group.flows) {
      if (!graph_.is_gather(flow.read)) continue;
      const ValueId value = graph_.formula.access(graph_.formula[flow.read].operands[0]).version;
      gathers[{value, axes_of_gather(flow.read)}].push_back(flow);
    }
    for (const auto& [kind, flows] : gathers)
      owe_to_gathers(kind.first, kind.second, flows, frame_of(*group.operations[0]));
    for (const Operation* operation : group.operations) {
      if (!has_own_seed(graph_, *operation)) seeds_in_use_.insert(operation->member);
    }
  }

  DerivativeBody& body_;
  const ValueGraph& graph_;
  Trees& trees_;
  const Activity& activity_;
  std::vector<Account> accounts_;
  std::map<MemberId, ValueId> held_;
  std::set<MemberId> seeds_in_use_;
  Where where_;
};

}  // namespace

void record_backward(DerivativeBody& body, const Activity& activity,
                     std::span<const BackwardGroup> groups) {
  BackwardRecorder(body, activity).record(groups);
}

}  // namespace heddle::detail::autodiff
