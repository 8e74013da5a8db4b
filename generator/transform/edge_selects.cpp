#include "generator/transform/edge_selects.hpp"

#include <optional>

namespace heddle::detail {
namespace {

/// A constant, plus the coordinate if there is one.
struct Shifted {
  TermId coordinate = no_term;
  std::int64_t by = 0;
};

/// A rule's conditions are shallow. The limit keeps a user's deep or wrapping ones out.
std::optional<Shifted> as_shifted(const Formula& formula, TermId id, int depth = 4) {
  constexpr std::int64_t largest = std::int64_t{1} << 48;
  const Term& term = formula[id];
  if (term.type != Type::i64) return std::nullopt;
  if (term.op == Op::coordinate) return Shifted{id};
  if (term.op == Op::constant) {
    const auto value = static_cast<std::int64_t>(term.bits);
    if (value < -largest || value > largest) return std::nullopt;
    return Shifted{no_term, value};
  }
  if (depth == 0 || (term.op != Op::add && term.op != Op::multiply)) return std::nullopt;
  const auto left = as_shifted(formula, term.operands[0], depth - 1);
  const auto right = as_shifted(formula, term.operands[1], depth - 1);
  if (!left || !right || right->coordinate != no_term) return std::nullopt;
  if (term.op == Op::multiply) return right->by == 1 ? left : std::nullopt;
  return Shifted{left->coordinate, left->by + right->by};
}

/// `coordinate == cell`, if the condition holds for just the first or the last cell of an axis.
TermId as_one_cell(Formula& formula, TermId condition, const Box& box) {
  const Term test = formula[condition];
  if (test.op != Op::less_equal) return condition;
  const auto low = as_shifted(formula, test.operands[0]);
  const auto high = as_shifted(formula, test.operands[1]);
  if (!low || !high || (low->coordinate == no_term) == (high->coordinate == no_term))
    return condition;
  const bool is_first = low->coordinate != no_term;
  const TermId coordinate = is_first ? low->coordinate : high->coordinate;
  const Interval cells = box[formula[coordinate].bits];
  const std::int64_t cell = is_first ? high->by - low->by : low->by - high->by;
  if (cell != (is_first ? cells.begin : cells.end - 1)) return condition;
  return formula.apply(Op::equal, coordinate, formula.index(cell));
}

}  // namespace

TermId add_edge_select(Formula& formula, const Term& select, const Box& box) {
  const TermId condition = as_one_cell(formula, select.operands[0], box);
  if (condition == select.operands[0]) return formula.add(select);
  const auto decided = [&](TermId id, bool holds) {
    const Term& term = formula[id];
    const bool asks_again = term.op == Op::select && term.operands[0] == condition;
    return asks_again ? term.operands[holds ? 1 : 2] : id;
  };
  // A ghost value is one operation away from the folded read.
  Term ghost = formula[select.operands[1]];
  for (TermId& operand : ghost.operands) operand = decided(operand, true);
  const TermId at_edge = ghost.operands.empty() ? select.operands[1] : formula.add(ghost);
  return formula.select(condition, at_edge, decided(select.operands[2], false));
}

}  // namespace heddle::detail
