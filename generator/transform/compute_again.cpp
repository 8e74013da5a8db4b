#include "generator/transform/compute_again.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "generator/graph/graph_writer.hpp"
#include "generator/graph/term_walk.hpp"
#include "generator/schedule/sweep_model.hpp"

namespace heddle::detail {
namespace {

/// From the first value on, so that each knows what it has come to cost.
Producers cheap_values(const StepGraph& graph, const Target& target) {
  Producers cheap;
  std::unordered_map<Version, double> share_of_cost;
  for (const GraphNode& node : graph.nodes()) {
    if (node.copies == 0) continue;
    const std::vector<int>& users = graph.users_of(*node.target().grid);
    double cost = node.cost;
    for (const TermId read : node.reads) cost += share_of_cost[graph.edge(read).version];
    if ((node.copies - 1) * cost >=
            price_of_storing(node.shape, node.target().placement.type, target) ||
        !std::ranges::all_of(users, [&](int time) { return graph[time].is_over_cells(); })) {
      continue;
    }
    cheap[node.target().version] = &node;
    share_of_cost[node.target().version] =
        cost / std::max(static_cast<double>(users.size()) - 1, 1.0);
  }
  return cheap;
}

/// Rewrites one node. What rules choose by coordinates is decided anew for that node's cells.
class Substitution {
 public:
  Substitution(const Formula& from, Formula& to, const Producers& cheap, const GraphNode& node)
      : from_(from), to_(to), cheap_(cheap), node_(node) {}

  /// Where a formula is computed: so far from the node's cell, and round these periods.
  struct Shift {
    Coordinates cells{};
    Coordinates periods{};
    auto operator<=>(const Shift&) const = default;
  };

  std::vector<TermId> copy(std::span<const TermId> roots, const Shift& shift) {
    std::unordered_map<TermId, TermId> copies;
    for (const TermId id : terms_of(roots)) {
      Term term = from_[id];
      for (TermId& operand : term.operands) operand = copies.at(operand);
      copies[id] = term.op == Op::read         ? read(from_.access(id), shift)
                   : term.op == Op::coordinate ? coordinate(static_cast<int>(term.bits), shift)
                                               : simplified(term);
    }
    if (std::cmp_greater(to_.size(), 2 * max_nodes)) refuse_repeated_work(node_.where);
    std::vector<TermId> results;
    for (const TermId root : roots) results.push_back(copies.at(root));
    return results;
  }

 private:
  /// A constant, plus the cell along an axis if it has one.
  struct Linear {
    int axis = -1;
    std::int64_t plus = 0;
  };

  const std::vector<TermId>& terms_of(std::span<const TermId> roots) {
    const auto [entry, is_new] = terms_.try_emplace({roots.begin(), roots.end()});
    if (is_new) {
      walk_.restart();
      entry->second = walk_.new_terms(from_, roots);
    }
    return entry->second;
  }

  TermId read(Access access, const Shift& shift) {
    start_at(access.placement, shift.cells);
    for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
      if (access.folds[axis][0] == Fold::wrap && access.placement.axes[axis].source >= 0)
        access.placement.axes[axis].origin %= access.grid->shape[axis];
    }
    const auto producer = cheap_.find(access.version);
    if (producer == cheap_.end()) return to_.read(access);
    Shift inner{access.origins()};
    for (int axis = 0; axis < access.grid->shape.rank; ++axis)
      inner.periods[axis] = access.folds[axis][0] == Fold::wrap ? access.grid->shape[axis] : 0;
    const auto [entry, is_new] = values_.try_emplace({access.version, inner}, no_term);
    if (is_new) entry->second = copy({&producer->second->value, 1}, inner).front();
    return entry->second;
  }

  TermId term_of(const Linear& linear) {
    if (linear.axis < 0) return to_.index(linear.plus);
    const TermId term = to_.coordinate({linear.axis, linear.plus, 1});
    linear_[term] = linear;
    return term;
  }

  std::optional<Linear> as_linear(TermId id) const {
    constexpr std::int64_t largest = std::int64_t{1} << 48;  // a user's sum may wrap round
    const auto value = static_cast<std::int64_t>(to_[id].bits);
    if (to_[id].op == Op::constant && to_[id].type == Type::i64 && value > -largest &&
        value < largest)
      return Linear{-1, value};
    const auto found = linear_.find(id);
    if (found == linear_.end() || std::abs(found->second.plus) > largest) return std::nullopt;
    return found->second;
  }

  TermId coordinate(int axis, const Shift& shift) {
    const std::int64_t by = shift.cells[axis], period = shift.periods[axis];
    TermId cell = term_of({axis, by});
    if (period == 0) return cell;
    const auto choose = [&](TermId low, TermId high, std::int64_t round) {
      const TermId is_beyond = simplified({Op::less_equal, Type::boolean, {low, high}});
      cell = simplified({Op::select, Type::i64, {is_beyond, term_of({axis, by + round}), cell}});
    };
    choose(term_of({axis, by}), to_.index(-1), period);
    choose(to_.index(period), term_of({axis, by}), -period);
    return cell;
  }

  TermId simplified(const Term& term) {
    if (term.op == Op::select && to_[term.operands[0]].op == Op::constant)
      return term.operands[to_[term.operands[0]].bits != 0 ? 1 : 2];
    if (term.operands.size() != 2) return to_.add(term);
    const auto a = as_linear(term.operands[0]), b = as_linear(term.operands[1]);
    if (!a || !b || (a->axis < 0) == (b->axis < 0)) return to_.add(term);
    const int axis = std::max(a->axis, b->axis);
    if (term.op == Op::add) return term_of({axis, a->plus + b->plus});
    if (term.op == Op::multiply && b->axis < 0 && b->plus == 1) return term.operands[0];
    if (term.op != Op::less_equal) return to_.add(term);
    const auto holds_at = [&](std::int64_t cell) {
      return a->plus + (a->axis < 0 ? 0 : cell) <= b->plus + (b->axis < 0 ? 0 : cell);
    };
    const bool at_first = holds_at(0);
    return at_first == holds_at(node_.shape[axis] - 1)
               ? to_.constant(Type::boolean, Number(at_first ? 1 : 0))
               : to_.add(term);
  }

  const Formula& from_;
  Formula& to_;
  const Producers& cheap_;
  const GraphNode& node_;
  TermWalk walk_;
  std::map<std::vector<TermId>, std::vector<TermId>> terms_;
  std::map<std::pair<Version, Shift>, TermId> values_;
  std::unordered_map<TermId, Linear> linear_;
};

}  // namespace

StepGraph with_cheap_values_computed_again(StepGraph graph, const Target& target) {
  const Producers cheap = cheap_values(graph, target);
  return with_values_computed_again(std::move(graph), cheap);
}

StepGraph with_values_computed_again(StepGraph graph, const Producers& cheap) {
  if (cheap.empty()) return graph;
  const auto formula = std::make_shared<Formula>(graph.formula());
  std::vector<GraphNode> nodes;
  for (GraphNode node : graph.nodes()) {
    if (node.copies > 0 && cheap.contains(node.target().version)) continue;
    if (std::ranges::any_of(node.reads,
                            [&](TermId id) { return cheap.contains(graph.edge(id).version); })) {
      formula->forget_terms();
      const std::vector<TermId> roots =
          Substitution(graph.formula(), *formula, cheap, node).copy(node.roots(), {});
      node.value = roots.front();
      auto next = roots.begin();
      for (CellCheck& check : node.checks)
        check = check.with_terms([&](TermId) { return *++next; });
      node.reads = formula->reads_needed_by(roots);
    }
    nodes.push_back(std::move(node));
  }
  return graph.with_nodes(std::move(nodes), formula);
}

}  // namespace heddle::detail
