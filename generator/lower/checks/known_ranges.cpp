#include "generator/lower/checks/known_ranges.hpp"

#include <algorithm>

namespace heddle::detail {

void KnownRanges::learn(Value condition, bool holds, int depth) {
  const Instruction& test = builder_[condition];
  if (test.code != Code::compute || depth == 0) return;
  if (test.op == Op::bit_not || test.op == (holds ? Op::bit_and : Op::bit_or)) {
    for (const Value operand : test.operands)
      learn(operand, holds != (test.op == Op::bit_not), depth - 1);
  }
  if ((test.op != Op::less && test.op != Op::less_equal) ||
      !is_integer(builder_[test.operands[0]].type)) {
    return;
  }
  const Value low = test.operands[holds ? 0 : 1], high = test.operands[holds ? 1 : 0];
  const int gap = holds == (test.op == Op::less) ? 1 : 0;
  const Facts below = builder_[low].facts, above = builder_[high].facts;
  bounds_.emplace_back(low, Facts{below.low, above.high - gap});
  bounds_.emplace_back(high, Facts{below.low + gap, above.high});
}

/// Looks through conversions and added constants, as in `a[i - 1]` under `i > 0`.
Facts KnownRanges::facts_of(Value value) {
  constexpr std::size_t latest = 64;  // or a long kernel would take quadratic time
  Facts facts = builder_[value].facts;
  Wide offset = 0;
  for (int depth = 0; depth < 4; ++depth) {
    for (const auto& [bounded, bound] : std::span(bounds_).last(std::min(latest, size()))) {
      if (bounded != value) continue;
      facts = {std::max(facts.low, bound.low + offset), std::min(facts.high, bound.high + offset)};
    }
    const Instruction& made = builder_[value];
    const bool adds = made.op == Op::add && builder_.literal(made.operands[1]);
    const bool converts = made.op == Op::convert && is_integer(builder_[made.operands[0]].type);
    if (made.may_wrap || made.bits != 0 || (!adds && !converts)) break;
    if (adds) offset += builder_[made.operands[1]].facts.low;
    value = made.operands[0];
  }
  return facts;
}

Value KnownRanges::is_below(Value index, std::int64_t extent) {
  Builder& b = builder_;
  const Facts facts = facts_of(index);
  const Value from = facts.low >= 0 ? b.boolean(true) : b.apply(Op::less_equal, b.index(0), index);
  return facts.high < extent ? from : b.both(from, b.apply(Op::less, index, b.index(extent)));
}

}  // namespace heddle::detail
