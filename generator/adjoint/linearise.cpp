#include "generator/adjoint/linearise.hpp"

#include <algorithm>
#include <set>

#include "generator/adjoint/chain_rule.hpp"
#include "generator/graph/term_walk.hpp"

namespace heddle::detail::autodiff {
namespace {

using Kind = Operation::Kind;

bool is_leaf(const ValueGraph& graph, TermId term) {
  return graph.formula[term].op == Op::read || graph.is_gather(term);
}

/// Visits the operands through which a derivative goes.
void for_each_way(const ValueGraph& graph, const Activity& activity, TermId id,
                  Callback<void(std::size_t, TermId)> visit) {
  const Term term = graph.formula[id];
  for (std::size_t k = 0; k < term.operands.size(); ++k) {
    if (activity.is_term_varied[term.operands[k]] && passes_changes(graph.formula, term, k))
      visit(k, term.operands[k]);
  }
}

class ForwardSweep {
 public:
  ForwardSweep(ValueGraph& graph, const Activity& activity)
      : graph_(graph), activity_(activity), chain_(graph.formula, graph.model->has_fma) {}

  TermId term_of(const Operation& operation) {
    if (!activity_.is_active(operation) || operation.kind == Kind::linear ||
        !activity_.is_term_varied[operation.value])
      return no_term;
    std::set<TermId> wanted;
    for (std::vector open{operation.value}; !open.empty();) {
      const TermId id = open.back();
      open.pop_back();
      if (shares_.contains(id) || !wanted.insert(id).second || is_leaf(graph_, id)) continue;
      for_each_way(graph_, activity_, id, [&](std::size_t, TermId each) { open.push_back(each); });
    }
    for (const TermId id : wanted) shares_[id] = share_of(id);
    return chain_.term_of(chain_.times(shares_.at(operation.value), {operation.weight},
                                       derivative_type(graph_.member_of(operation.result).type)));
  }

 private:
  Share share_of(TermId id) {
    Formula& formula = graph_.formula;
    if (graph_.is_gather(id)) {
      const ValueId value = formula.access(formula[id].operands[0]).version;
      return {graph_.gather(derivative_of(value), graph_.subscripts_of(id))};
    }
    if (formula[id].op == Op::read) {
      const Access access = formula.access(id);
      return {graph_.read(derivative_of(access.version), access.placement.axes)};
    }
    std::vector<Share> parts;
    for_each_way(graph_, activity_, id, [&](std::size_t k, TermId operand) {
      const Partial partial = partial_of(formula, id, k);
      parts.push_back(
          chain_.times(shares_.at(operand), partial, derivative_type(formula[id].type)));
    });
    return chain_.sum(parts);
  }

  ValueGraph& graph_;
  const Activity& activity_;
  ChainRule chain_;
  std::map<TermId, Share> shares_;
};

TermId seed_at_cells(ValueGraph& graph, const Operation& operation) {
  if (operation.appends) {
    const TermId seed = graph.gather(derivative_of(operation.result), operation.subscripts);
    return graph.formula.select(operation.condition, seed,
                                graph.formula.constant(graph.formula[seed].type, {}));
  }
  std::array<AxisMap, max_rank> axes = operation.target.axes;
  if (has_own_seed(graph, operation)) {
    axes = {};
    for (int axis = 0; axis < operation.shape.rank; ++axis) axes[axis] = {axis, 0, 1};
  }
  return graph.read(derivative_of(operation.result), axes);
}

Share seed_of(ValueGraph& graph, const Operation& operation) {
  Formula& formula = graph.formula;
  const TermId seed = seed_at_cells(graph, operation);
  const TermId is_inside = is_among(formula, operation.shape, operation.wraps);
  if (is_inside == no_term) return {seed};
  return {formula.select(is_inside, seed, formula.constant(formula[seed].type, {}))};
}

void sweep_back(ValueGraph& graph, const Activity& activity, BackwardGroup& group) {
  Formula& formula = graph.formula;
  ChainRule chain(formula, graph.model->has_fma);
  std::map<TermId, std::vector<Share>, std::greater<>> open;
  const auto pass = [&](const Share& share, Partial partial, TermId to) {
    open[to].push_back(chain.times(share, partial, derivative_type(formula[to].type)));
  };
  for (const Operation* operation : group.operations) {
    if (!activity.is_term_varied[operation->value] || operation->shape.cells() == 0) continue;
    const Type type = derivative_type(formula[operation->value].type);
    pass(chain.times(seed_of(graph, *operation), {}, type), {operation->weight}, operation->value);
  }
  for (const auto& [term, shares] : open) {
    const TermId id = term;
    const Share total = chain.sum(shares);
    if (is_leaf(graph, id)) {
      group.flows.push_back({id, chain.term_of(total)});
      continue;
    }
    for_each_way(graph, activity, id, [&](std::size_t k, TermId operand) {
      const Partial partial = partial_of(formula, id, k);
      // Sums over a lattice's directions are full of these.
      const bool is_zero =
          partial.factor != no_term &&
          formula[partial.factor] == Term{Op::constant, formula[partial.factor].type};
      if (!is_zero) pass(total, partial, operand);
    });
  }
  std::ranges::reverse(group.flows);
}

/// As in `u += w`, where the seed would be taken away only to be put back.
void find_transparent(ValueGraph& graph, BackwardGroup& group) {
  const Formula& formula = graph.formula;
  for (const Operation* operation : group.operations) {
    const auto is_identity = [&](const BackwardGroup::Flow& flow) {
      return !graph.is_gather(flow.read) &&
             formula.access(flow.read).version == operation->before &&
             formula.access(flow.read).placement.axes == operation->target.axes &&
             flow.amount == seed_of(graph, *operation).value;
    };
    if (operation->adds || operation->appends ||
        (operation->kind == Kind::assign && std::erase_if(group.flows, is_identity) > 0))
      group.transparent.push_back(operation);
  }
}

}  // namespace

std::vector<TermId> forward_terms(ValueGraph& graph, const Activity& activity) {
  ForwardSweep sweep(graph, activity);
  std::vector<TermId> terms;
  terms.reserve(graph.operations.size());
  for (const Operation& operation : graph.operations) terms.push_back(sweep.term_of(operation));
  return terms;
}

std::vector<BackwardGroup> backward_groups(ValueGraph& graph, const Activity& activity) {
  std::vector<BackwardGroup> groups;
  std::set<ValueId> read_by_group;
  bool is_open = false;
  for (auto each = graph.operations.rbegin(); each != graph.operations.rend(); ++each) {
    const bool is_swap = each->kind == Kind::swap;
    if (each->kind == Kind::linear) {
      is_open = false;
      continue;
    }
    if (is_swap ? !activity.is_active(each->before) && !activity.is_active(each->result)
                : !activity.is_active(*each)) {
      continue;
    }
    const Operation* later = groups.empty() ? nullptr : groups.back().operations.back();
    if (!std::exchange(is_open, true) || is_swap || later->kind == Kind::swap ||
        later->shape != each->shape || later->wraps != each->wraps ||
        read_by_group.contains(each->result)) {
      groups.emplace_back();
      read_by_group.clear();
    }
    groups.back().operations.push_back(&*each);
    for (const ValueId value : graph.values_read_by(each->roots())) read_by_group.insert(value);
  }
  for (BackwardGroup& group : groups) {
    if (group.operations.front()->kind == Kind::swap) continue;
    sweep_back(graph, activity, group);
    find_transparent(graph, group);
  }
  return groups;
}

bool has_own_seed(const ValueGraph& graph, const Operation& operation) {
  if (operation.kind == Kind::scatter) return !operation.appends;
  return operation.keeps_cells && !ValueGraph::is_most_of(*graph.member_of(operation.result).grid,
                                                          operation.target, operation.shape);
}

TermId is_among(Formula& formula, const Shape& shape, std::uint8_t wraps) {
  TermId all = no_term;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if ((wraps >> axis & 1) != 0) continue;
    const TermId along = formula.is_within(formula.cell(axis), {0, shape[axis]});
    all = all == no_term ? along : formula.apply(Op::bit_and, all, along);
  }
  return all;
}

}  // namespace heddle::detail::autodiff
