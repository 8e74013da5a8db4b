// The derivative in one direction does to the homes what each operation does to the values.
#include <algorithm>
#include "runtime/adjoint/derivative_body.hpp"

namespace heddle::detail::autodiff {
namespace {

/// For all its results at once.
void record_map(DerivativeBody& body, const Activity& activity, const Operation& map) {
  const auto is_active = [&](ValueId value) { return activity.is_active(value); };
  if (map.result != map.results.front() || std::ranges::none_of(map.results, is_active)) return;
  std::vector<ViewRef> from;
  for (const ValueId input : map.inputs)
    from.push_back(is_active(input) ? body.trees.field_of(derivative_of(input)) : nullptr);
  const std::vector<ViewRef> to = body.apply_map(map, from, false);
  for (std::size_t k = 0; k < to.size(); ++k)
    body.trees.place(derivative_of(map.results[k]), to[k]);
}

}  // namespace

void record_forward(DerivativeBody& body, const Activity& activity, std::span<const TermId> terms) {
  const ValueGraph& graph = body.graph;
  for (const auto& [member, value] : graph.first) {
    if (activity.is_active(value)) body.trees.place(derivative_of(value), body.home(member));
  }
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const Operation& operation = graph.operations[k];
    const Where where = operation.where;
    if (operation.kind == Operation::Kind::swap &&
        (activity.is_active(operation.before) || activity.is_active(operation.result))) {
      swap_contents(body.home(operation.member), body.home(operation.other), where);
    }
    if (operation.kind == Operation::Kind::linear) record_map(body, activity, operation);
    if (operation.kind == Operation::Kind::linear || !activity.is_active(operation)) continue;
    const ViewRef home = body.home(operation.member);
    if (operation.keeps_cells && !activity.is_active(operation.before))
      assign(home, zero_for(home), where);
    const NodeRef change =
        terms[k] == no_term ? zero_for(home) : body.trees.of(terms[k], frame_of(operation));
    if (operation.kind == Operation::Kind::reduce) {
      assign(std::array{Assignment{home, body.trees.shaped(change, operation.shape),
                                   ReductionKind::sum}},
             where);
    } else if (!operation.adds || terms[k] != no_term) {
      body.apply(operation, home, change);
    }
    body.trees.place(derivative_of(operation.result), home);
  }
  for (const auto& [member, value] : graph.last) {
    if (body.fields.homes.contains(member) && !activity.is_active(value))
      assign(body.home(member), zero_for(body.home(member)));
  }
}

}  // namespace heddle::detail::autodiff
