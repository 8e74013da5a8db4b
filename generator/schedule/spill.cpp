#include "generator/schedule/spill.hpp"

#include <algorithm>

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

std::pair<Stage, Access> spill(const Stage& stage, TermId term, Type stored, History& history) {
  const Access temporary = history.add_temporary("part", stored, stage.shape, stage.last_statement);
  Stage part;
  part.shape = stage.shape;
  part.first_statement = stage.first_statement;
  part.last_statement = stage.last_statement;
  part.where = stage.where;
  part.why_it_ends = stage.why_it_ends;
  std::unordered_map<TermId, TermId> moved;
  for (const TermId id : stage.formula.needed_by({&term, 1})) {
    Term copy = stage.formula[id];
    for (TermId& operand : copy.operands) operand = moved.at(operand);
    moved[id] = copy.op == Op::read
                    ? part.formula.decode(part.formula.read(stage.formula.access(id)), copy.type)
                    : part.formula.add(copy);
  }
  part.stores = {{temporary, moved.at(term)}};
  part.outputs = {{temporary.grid, no_version, temporary.version}};
  return {std::move(part), temporary};
}

std::vector<Stage> spill_to_fit(Stage& stage, int max_reads, History& history) {
  std::vector<Stage> parts;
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
      auto [part, temporary] = spill(stage, bits, type, history);
      parts.push_back(std::move(part));
      stage.formula.replace_with_read(largest, temporary);
      buffers[largest] = buffers_of(temporary);
      buffers[id] = merged(term, buffers);
    }
  }
  return parts;
}

}  // namespace heddle::detail
