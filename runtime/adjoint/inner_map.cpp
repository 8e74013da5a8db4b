#include "runtime/adjoint/inner_map.hpp"

#include <algorithm>
#include <set>

#include "elements/fail.hpp"

namespace heddle::detail::autodiff {
namespace {

int end_of_producers(const ValueGraph& graph, std::span<const ValueId> values) {
  int end = 0;
  for (const ValueId value : values) end = std::max(end, graph.values[value].producer + 1);
  return end;
}

/// With only those operations. The values keep their numbers.
ValueGraph part_between(const ValueGraph& whole, int begin, int end) {
  ValueGraph part = whole;
  part.last = whole.first;
  for (int k = 0; k < end; ++k) {
    if (k == begin) part.first = part.last;
    const Operation& operation = whole.operations[k];
    if (operation.kind == Operation::Kind::swap) part.last[operation.other] = operation.before;
    part.last[operation.member] = operation.result;
  }
  part.operations.assign(whole.operations.begin() + begin, whole.operations.begin() + end);
  for (Value& value : part.values)
    value.producer = value.producer >= begin && value.producer < end ? value.producer - begin : -1;
  return part;
}

Activity activity_between(const ValueGraph& graph, std::span<const ValueId> from,
                          std::span<const ValueId> to) {
  MemberFlags varied(graph.members->size()), useful(graph.members->size());
  for (const ValueId value : from) varied[graph.values[value].member] = true;
  for (const ValueId value : to) useful[graph.values[value].member] = true;
  return {graph, varied, useful};
}

/// Whether a run holds each, or values from which plain statements give it.
bool can_be_had(const ValueGraph& graph, std::span<const ValueId> values) {
  std::set<ValueId, std::greater<>> needed(values.begin(), values.end());
  for (const ValueId id : needed) {
    const Value& value = graph.values[id];
    if (value.held_after >= 0 || value.producer < 0) continue;
    const Operation& operation = graph.operations[value.producer];
    if (operation.kind >= Operation::Kind::opaque || operation.is_given) return false;
    for (const ValueId source : graph.values_read_by(operation.roots())) needed.insert(source);
    if (operation.keeps_cells) needed.insert(operation.before);
  }
  return true;
}

}  // namespace

InnerMap::InnerMap(const ValueGraph& whole, std::span<const ValueId> from,
                   std::span<const ViewRef> cells, std::span<const ValueId> to, bool is_transposed)
    : from_(from.begin(), from.end()),
      to_(to.begin(), to.end()),
      cells_(cells),
      is_transposed_(is_transposed),
      graph_(part_between(whole, end_of_producers(whole, from), end_of_producers(whole, to))),
      activity_(activity_between(graph_, from, to)) {
  if (activity_.obstacle != nullptr) return;
  const Wanted& wanted = linear_.emplace(graph_, activity_, is_transposed).wanted;
  std::vector<TermId> roots;
  for (const PlacedTerm& each : wanted.terms) roots.push_back(each.term);
  wanted_ = graph_.values_read_by(roots);
  wanted_.insert(wanted_.end(), wanted.values.begin(), wanted.values.end());
}

bool InnerMap::depends_on_argument() const {
  return std::ranges::any_of(wanted(), [&](ValueId value) { return activity_.is_varied[value]; });
}

OwnFields& InnerMap::fields_like(const OwnFields& outer) {
  if (fields_) return *fields_;
  OwnFields& own = fields_.emplace(outer);
  own.homes.clear();
  for (ValueId value = 0; value < std::ssize(graph_.values); ++value) {
    const MemberId member = graph_.values[value].member;
    const bool is_end = std::ranges::count(from_, value) + std::ranges::count(to_, value) > 0;
    if ((is_end || activity_.is_active(value)) && !own.homes.contains(member))
      own.homes[member] = own.make_for_derivative(member);
  }
  return own;
}

std::vector<NodeRef> InnerMap::apply(const DerivativeBody& outer,
                                     const std::vector<NodeRef>& values) {
  const OwnFields& own = fields_like(outer.fields);
  for (const auto& [member, home] : own.homes) assign(home, zero_for(home));
  const auto home_of = [&](ValueId value) { return own.homes.at(graph_.values[value].member); };
  std::vector<ViewRef> given, found;
  for (std::size_t k = 0; k < from_.size(); ++k) {
    given.push_back(part_of(home_of(from_[k]), cells_[k]->shape, cells_[k]->placement.axes));
    found.push_back(home_of(to_[k]));
  }
  if (is_transposed_) given.swap(found);
  for (std::size_t k = 0; k < given.size(); ++k) assign(given[k], values[k]);
  DerivativeBody body(graph_, outer, wanted(), own, is_transposed_);
  const Linearised& linear = linear_.value();
  is_transposed_ ? record_backward(body, activity_, linear.groups)
                 : record_forward(body, activity_, linear.terms);
  std::vector<NodeRef> results;
  std::ranges::transform(found, std::back_inserter(results), make_read);
  return results;
}

EquationMaps::EquationMaps(const ValueGraph& graph, const Operation& solve, bool is_transposed) {
  if (end_of_producers(graph, solve.solution) == 0) {
    fail(solve.where,
         "a derivative is needed of solve_linear, but its operator runs a Program or has a when or "
         "an every, and so has none: write the statements in the lambda, and choose with select()");
  }
  const Equation& equation = *solve.map->equation;
  residual = std::make_unique<InnerMap>(graph, solve.solution, equation.solution, solve.inputs,
                                        is_transposed);
  residual->refuse_obstacle();
  if (solve.preconditioned.empty()) return;
  preconditioner = std::make_unique<InnerMap>(graph, solve.residual, equation.residual,
                                              solve.preconditioned, is_transposed);
  if (!preconditioner->is_linear() || !can_be_had(graph, preconditioner->wanted()))
    preconditioner.reset();
}

}  // namespace heddle::detail::autodiff
