#include "generator/schedule/spill.hpp"

#include <algorithm>

#include "generator/graph/term_walk.hpp"

namespace heddle::detail {
namespace {

/// Sorted. A kernel has one argument for each version and type.
using Buffers = std::vector<std::pair<Version, Type>>;

Buffers buffers_of(const Access& access) { return {{access.version, access.placement.type}}; }

Buffers merged(const Term& term, const std::vector<Buffers>& buffers) {
  Buffers all;
  for (const TermId operand : term.operands) {
    Buffers next;
    std::ranges::set_union(all, buffers[operand], std::back_inserter(next));
    all = std::move(next);
  }
  return all;
}

}  // namespace

Access spill(const Stage& stage, TermId term, Type stored, StepGraph& graph,
             std::vector<Stage>& before) {
  const Access temporary = graph.add_temporary("part", stored, stage.shape, stage.last_node);
  Stage& part = before.emplace_back();
  part.shape = stage.shape;
  part.first_node = stage.first_node;
  part.last_node = stage.last_node;
  part.where = stage.where;
  part.why_it_ends = stage.why_it_ends;
  TermCopier terms;
  terms.copy(stage.formula, {&term, 1}, [&](TermId id, const Term& copy) {
    if (copy.op != Op::read) return part.formula.add(copy);
    return part.formula.decode(part.formula.read(stage.formula.access(id)), copy.type);
  });
  part.stores = {{temporary, terms[term]}};
  part.outputs = {{temporary.grid, no_version, temporary.version}};
  return temporary;
}

void spill_to_fit(Stage& stage, int max_reads, StepGraph& graph, std::vector<Stage>& before) {
  std::vector<Buffers> buffers(stage.formula.size());
  for (const TermId id : stage.needed_terms()) {
    const Term term = stage.formula[id];
    buffers[id] =
        term.op == Op::read ? buffers_of(stage.formula.access(id)) : merged(term, buffers);
    while (std::ssize(buffers[id]) > max_reads) {
      const TermId largest = std::ranges::max(
          term.operands, {}, [&](TermId operand) { return buffers[operand].size(); });
      const Type type = stage.formula[largest].type;
      const TermId bits = stage.formula.encode(largest, type);
      const Access temporary = spill(stage, bits, type, graph, before);
      stage.formula.replace_with_read(largest, temporary);
      buffers[largest] = buffers_of(temporary);
      buffers[id] = merged(term, buffers);
    }
  }
}

}  // namespace heddle::detail
