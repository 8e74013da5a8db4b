#include "runtime/adjoint/linearised.hpp"

#include <algorithm>

#include "runtime/adjoint/inner_map.hpp"

namespace heddle::detail::autodiff {
namespace {

Wanted wanted_by(const ValueGraph& graph, const Activity& activity, std::span<const TermId> terms,
                 std::span<const BackwardGroup> groups) {
  Wanted wanted;
  const auto want = [&](TermId term, const Operation& operation) {
    if (term != no_term) wanted.terms.push_back({term, &operation});
  };
  for (std::size_t k = 0; k < terms.size(); ++k) want(terms[k], graph.operations[k]);
  for (const BackwardGroup& group : groups) {
    for (const auto& [read, amount] : group.flows) {
      want(amount, *group.operations[0]);
      if (graph.is_gather(read)) want(graph.formula[read].operands[1], *group.operations[0]);
    }
  }
  for (const Operation& operation : graph.operations) {
    if (!activity.is_active(operation)) continue;
    std::ranges::copy(operation.coefficients, std::back_inserter(wanted.values));
    if (operation.adds && !activity.is_term_varied[operation.value]) continue;
    for (const TermId subscript : operation.subscripts) want(subscript, operation);
    want(operation.condition, operation);
  }
  std::erase(wanted.values, no_value);
  return wanted;
}

}  // namespace

Linearised::Linearised(ValueGraph& graph, const Activity& activity, bool is_backward)
    : terms(is_backward ? std::vector<TermId>() : forward_terms(graph, activity)),
      groups(is_backward ? backward_groups(graph, activity) : std::vector<BackwardGroup>()),
      wanted(wanted_by(graph, activity, terms, groups)) {
  for (const Operation& operation : graph.operations) {
    if (!activity.is_active(operation) || operation.solution.empty()) continue;
    const EquationMaps maps(graph, operation, is_backward);
    for (const InnerMap* map : {maps.residual.get(), maps.preconditioner.get()}) {
      if (map != nullptr) std::ranges::copy(map->wanted(), std::back_inserter(wanted.values));
    }
  }
}

}  // namespace heddle::detail::autodiff
