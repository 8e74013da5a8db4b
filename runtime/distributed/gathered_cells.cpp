#include "runtime/distributed/gathered_cells.hpp"

#include "generator/graph/integer_set.hpp"

namespace heddle::detail {
namespace {

using TermSets = std::unordered_map<TermId, IntegerSet>;

IntegerSet set_of(const Term& term, const TermSets& known, const Box& part) {
  if (term.op == Op::constant) return IntegerSet(facts_of_literal(term.type, term.bits));
  if (term.op == Op::coordinate)
    return IntegerSet({part[term.bits].begin, part[term.bits].end - 1});
  if (!is_elementwise(term.op)) return IntegerSet(facts_of_type(term.type));
  std::vector<IntegerSet> operands;
  for (const TermId operand : term.operands) operands.push_back(known.at(operand));
  return derive_set(term.op, term.type, operands);
}

}  // namespace

/// A gather adds up, for each axis, a count of cells times the edge's stride.
Boxes gathered_cells(const StepGraph& graph, const GraphNode& node, TermId edge, const Box& part) {
  if (is_empty(part)) return {};
  const Formula& formula = graph.formula();
  const Access& first = graph.edge(edge);
  TermSets sets;
  std::array<IntegerSet, max_rank> counts;
  for (const TermId id : formula.needed_by(node.roots())) {
    const Term& term = formula[id];
    sets.emplace(id, set_of(term, sets, part));
    if (term.op != Op::multiply) continue;
    const Term& stride = formula[term.operands[1]];
    if (stride.op == Op::shift && stride.operands[0] == edge)
      counts[stride.bits].add(sets.at(term.operands[0]));
  }
  Boxes boxes{box_of(first.grid->shape)};
  for (int axis = 0; axis < first.grid->shape.rank; ++axis) {
    const Interval all = first.reach(axis, {});
    if (counts[axis].runs().empty() || (axis == 0 && first.grid->layout.is_blocked()))
      counts[axis] = IntegerSet({0, all.size() - 1});
    const auto cell = [&](Wide count) {
      return all.begin + static_cast<std::int64_t>(std::clamp<Wide>(count, 0, all.size() - 1));
    };
    for (Box box : std::exchange(boxes, {})) {
      for (const Facts& run : counts[axis].runs()) {
        box[axis] = {cell(run.low), cell(run.high) + 1};
        boxes.push_back(box);
      }
    }
  }
  return boxes;
}

}  // namespace heddle::detail
