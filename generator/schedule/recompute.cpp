#include "generator/schedule/recompute.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "elements/op_table.hpp"
#include "generator/graph/costs.hpp"
#include "generator/graph/term_walk.hpp"

namespace heddle::detail {
namespace {

constexpr int max_operations = 8, max_inputs = 5, max_formula = 400;

bool is_shift_of_whole(const Access& access, const Shape& shape) {
  return access.keeps_axes(shape.rank) && access.grid->shape == shape;
}

/// An input of the producer, as seen from the cell that `read` finds. Two folds make one only if
/// both wrap.
std::optional<Access> seen_through(Access input, const Access& read, const Shape& shape) {
  if (input.grid->shape.rank == 0) return input;
  if (!is_shift_of_whole(input, shape)) return std::nullopt;
  for (int axis = 0; axis < shape.rank; ++axis) {
    std::int64_t& origin = input.placement.axes[axis].origin;
    const std::int64_t shift = read.placement.axes[axis].origin;
    if (shift == 0) continue;
    const bool both_wrap =
        input.folds[axis] == read.folds[axis] && read.folds[axis][0] == Fold::wrap;
    if (origin != 0 && !both_wrap) return std::nullopt;
    origin = both_wrap ? (origin + shift) % shape[axis] : shift;
    input.folds[axis] = read.folds[axis];
  }
  return input;
}

}  // namespace

TermId recompute(Formula& formula, const Store& store, const Access& read, const Shape& shape,
                 Callback<TermId(const Access&)> read_input) {
  if (formula.size() > max_formula || !is_shift_of_whole(store.target, shape) ||
      !is_shift_of_whole(read, shape) || read.placement.type != store.target.placement.type ||
      read.placement.byte_offset != store.target.placement.byte_offset) {
    return no_term;
  }
  const std::vector<TermId> terms = formula.needed_by({&store.bits, 1});
  std::map<TermId, Access> inputs;
  int fields = 0;
  for (const TermId id : terms) {
    const Term& term = formula[id];
    if (cost_of(term.op, Type::f32) > 1) return no_term;
    if (term.op == Op::coordinate && read.placement.axes[term.bits].origin != 0) return no_term;
    if (term.op != Op::read) continue;
    const auto input = seen_through(formula.access(id), read, shape);
    if (!input) return no_term;
    inputs.emplace(id, *input);
    fields += input->grid->shape.rank > 0 ? 1 : 0;
  }
  if (fields > max_inputs || formula.effort(terms).operations > max_operations) return no_term;

  TermCopier again;
  again.copy(formula, {&store.bits, 1}, [&](TermId id, const Term& term) {
    return term.op == Op::read ? read_input(inputs.at(id)) : formula.add(term);
  });
  return again[store.bits];
}

}  // namespace heddle::detail
