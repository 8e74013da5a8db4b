#include "generator/adjoint/value_graph.hpp"

#include <algorithm>

namespace heddle::detail::autodiff {

std::vector<TermId> Operation::roots() const {
  std::vector<TermId> roots = subscripts;
  for (const TermId term : {value, condition}) {
    if (term != no_term) roots.push_back(term);
  }
  return roots;
}

TermId ValueGraph::read(ValueId value, const std::array<AxisMap, max_rank>& axes) {
  const Member& member = member_of(value < 0 ? derivative_of(value) : value);
  const Type type = value < 0 ? derivative_type(member.type) : member.type;
  return formula.read({member.grid.get(), value, {axes, type}});
}

TermId ValueGraph::read_whole(ValueId value) {
  return read(value, whole_access(*member_of(value).grid, value).placement.axes);
}

TermId ValueGraph::gather(ValueId value, std::span<const TermId> subscripts) {
  TermId list = subscripts.front();
  for (const TermId next : subscripts.subspan(1))
    list = formula.add({Op::shift, Type::i64, {list, next}});
  const TermId first_cell = read(value, {});
  return formula.add({Op::load, formula[first_cell].type, {first_cell, list}});
}

std::vector<TermId> ValueGraph::subscripts_of(TermId gather) const {
  std::vector<TermId> subscripts{formula[gather].operands[1]};
  while (formula[subscripts.front()].op == Op::shift) {
    const TermIds pair = formula[subscripts.front()].operands;
    subscripts.front() = pair[1];
    subscripts.insert(subscripts.begin(), pair[0]);
  }
  return subscripts;
}

std::vector<ValueId> ValueGraph::values_read_by(std::span<const TermId> roots) const {
  std::vector<ValueId> found;
  for (const TermId read : formula.reads_needed_by(roots)) {
    if (const ValueId value = formula.access(read).version; value >= 0) found.push_back(value);
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

bool ValueGraph::is_most_of(const Grid& grid, const Placement& placement, const Shape& shape) {
  if (!Access{&grid, no_value, placement}.keeps_axes(shape.rank)) return false;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (grid.shape[axis] - shape[axis] > 2 * max_rim) return false;
  }
  return 2 * shape.cells() >= grid.shape.cells();
}

}  // namespace heddle::detail::autodiff
