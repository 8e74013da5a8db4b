#include "generator/adjoint/activity.hpp"

#include <algorithm>
#include <ranges>

#include "elements/fail.hpp"
#include "generator/adjoint/partials.hpp"

namespace heddle::detail::autodiff {

Activity::Activity(const ValueGraph& graph, MemberFlags& varied, MemberFlags& useful)
    : is_varied(graph.values.size()), is_useful(graph.values.size()) {
  for (const auto& [member, value] : graph.first) is_varied[value] = varied[member];
  for (const auto& [member, value] : graph.last) is_useful[value] = useful[member];
  find_varied(graph);
  find_useful(graph);
  for (const auto& [member, value] : graph.last)
    varied[member] = varied[member] || is_varied[value];
  for (const auto& [member, value] : graph.first)
    useful[member] = useful[member] || is_active(value);
}

void Activity::find_varied(const ValueGraph& graph) {
  const Formula& formula = graph.formula;
  for (const Operation& operation : graph.operations) {
    if (operation.kind == Operation::Kind::swap) continue;
    // The terms so far read only the values so far.
    while (std::ssize(is_term_varied) <= operation.value) {
      const auto id = static_cast<TermId>(is_term_varied.size());
      const Term& term = formula[id];
      bool varies = term.op == Op::read && is_varied[formula.access(id).version];
      for (std::size_t k = 0; k < term.operands.size(); ++k)
        varies = varies || (is_term_varied[term.operands[k]] && passes_changes(formula, term, k));
      is_term_varied.push_back(varies);
    }
    is_varied[operation.result] =
        graph.member_of(operation.result).type != Type::boolean &&
        ((operation.value != no_term && is_term_varied[operation.value]) ||
         (operation.keeps_cells && is_varied[operation.before]) ||
         std::ranges::any_of(operation.inputs, [&](ValueId input) { return is_varied[input]; }));
  }
}

void Activity::find_useful(const ValueGraph& graph) {
  const Formula& formula = graph.formula;
  std::vector<bool> is_seen(is_term_varied.size());
  for (const Operation& operation : std::views::reverse(graph.operations)) {
    if (!is_active(operation)) continue;
    if (operation.keeps_cells) is_useful[operation.before] = true;
    if (operation.kind == Operation::Kind::opaque) {
      obstacle = &operation;
      continue;
    }
    if (operation.kind == Operation::Kind::linear) {
      for (const ValueId input : operation.inputs) is_useful[input] = true;
      continue;
    }
    for (std::vector open{operation.value}; !open.empty();) {
      const TermId id = open.back();
      open.pop_back();
      if (!is_term_varied[id] || is_seen[id]) continue;
      is_seen[id] = true;
      const Term& term = formula[id];
      if (term.op == Op::read) is_useful[formula.access(id).version] = true;
      if (hides_changes(formula, term)) obstacle = &operation;
      for (std::size_t k = 0; k < term.operands.size(); ++k) {
        if (passes_changes(formula, term, k) && !hides_changes(formula, term))
          open.push_back(term.operands[k]);
      }
    }
  }
}

void refuse_obstacle(const ValueGraph& graph, const Activity& activity) {
  const Operation* operation = activity.obstacle;
  if (operation == nullptr) return;
  fail(operation->where,
       "a derivative is needed of {}, but it comes from the inputs through {}, which has none",
       describe(*graph.member_of(operation->result).grid),
       operation->obstacle.empty()
           ? "the bits of a number, as bit_cast, particles and some algorithms use them"
           : operation->obstacle);
}

}  // namespace heddle::detail::autodiff
