// The builder's vectors. A value is uniform (one lane), linear (a ramp) or varying.
#include <algorithm>

#include "generator/ir/builder.hpp"

namespace heddle::detail {

Value Builder::ramp(Value base, std::int64_t stride, int lanes) {
  if (lanes == 1 || stride == 0) return base;
  const Type type = kernel_[base].type;
  Facts facts = kernel_[base].facts;
  (stride < 0 ? facts.low : facts.high) += Wide{stride} * (lanes - 1);
  facts.zero_bits = std::min(facts.zero_bits, std::countr_zero(static_cast<std::uint64_t>(stride)));
  const Facts span{0, Wide{stride < 0 ? -Wide{stride} : stride} * (lanes - 1)};
  const Facts small = facts_of_type(Type::i32);
  if (narrowed(base) != base && facts.within(small) && span.within(small)) {
    return compute(Op::convert, type, {ramp(narrowed(base), stride, lanes)});
  }
  const bool may_wrap = !facts.within(facts_of_type(type));
  return add_value({.code = Code::ramp,
                    .type = type,
                    .lanes = lanes,
                    .operands = {base},
                    .bits = static_cast<std::uint64_t>(stride),
                    .may_wrap = may_wrap,
                    .facts = may_wrap ? facts_of_type(type) : facts});
}

std::optional<Ramp> Builder::as_ramp(Value value) {
  if (kernel_[value].lanes == 1) return Ramp{value, 0};
  const Instruction& inner = kernel_[narrowed(value)];
  if (inner.code != Code::ramp) return std::nullopt;
  const auto stride = static_cast<std::int64_t>(inner.bits);
  return Ramp{convert(kernel_[value].type, inner.operands[0]), stride};
}

Value Builder::keep_ramp(Op op, Type type, const Values& operands) {
  constexpr Wide max_stride = Wide{1} << 40;
  if (type != Type::i64 && type != Type::i32) return no_value;
  if (op != Op::add && op != Op::subtract && op != Op::multiply && op != Op::convert)
    return no_value;
  const int lanes = std::max(kernel_[operands.front()].lanes, kernel_[operands.back()].lanes);
  if (lanes == 1) return no_value;
  const auto a = as_ramp(operands.front()), b = as_ramp(operands.back());
  // Lanes that wrap in 32 bits are not neighbours in memory.
  const bool may_wrap = !exact_facts(op, type, operands).within(facts_of_type(type));
  if (!a || !b || (may_wrap && type != Type::i64)) return no_value;

  Wide stride = op == Op::add ? a->stride + b->stride : a->stride - b->stride;
  if (op == Op::convert) stride = a->stride;
  if (op == Op::multiply) {
    const auto factor = literal(operands.back());
    if (!factor) return no_value;
    stride = Wide{a->stride} * static_cast<std::int64_t>(*factor);
  }
  const Wide span = (stride < 0 ? -stride : stride) * lanes;
  if (span > std::min(max_stride, facts_of_type(type).high)) return no_value;
  const Value base = op == Op::convert ? convert(type, a->base) : apply(op, a->base, b->base);
  return ramp(base, static_cast<std::int64_t>(stride), lanes);
}

Value Builder::compose(const Values& lanes) {
  if (std::ranges::count(lanes, lanes.front()) == std::ssize(lanes)) return lanes.front();
  const auto count = static_cast<int>(lanes.size());
  const Instruction& first = kernel_[lanes.front()];
  bool is_whole = first.code == Code::extract && kernel_[first.operands[0]].lanes == count;
  for (int lane = 0; is_whole && lane < count; ++lane) {
    const Instruction& part = kernel_[lanes[lane]];
    is_whole = part.code == Code::extract && part.operands == first.operands &&
               part.bits == static_cast<std::uint64_t>(lane);
  }
  if (is_whole) return first.operands[0];
  return add_value({.code = Code::compose,
                    .type = first.type,
                    .lanes = count,
                    .operands = lanes,
                    .facts = facts_of_type(first.type)});
}

Value Builder::extract(Value value, int lane) {
  if (kernel_[value].lanes == 1) return value;
  const Instruction from = kernel_[value];
  if (from.code == Code::compose) return from.operands[lane];
  if (const auto linear = as_ramp(value)) {
    const auto offset = static_cast<std::uint64_t>(linear->stride * lane);
    return apply(Op::add, linear->base, constant(from.type, offset));
  }
  if (narrowed(value) != value) return convert(from.type, extract(narrowed(value), lane));
  if (from.code == Code::compute && is_comparison(from.op) && as_ramp(from.operands[0]) &&
      as_ramp(from.operands[1])) {
    const Value left = extract(from.operands[0], lane);
    return apply(from.op, left, extract(from.operands[1], lane));
  }
  return add_value({.code = Code::extract,
                    .type = from.type,
                    .operands = {value},
                    .bits = static_cast<std::uint64_t>(lane),
                    .facts = from.facts});
}

Value Builder::shuffle(Value value, std::int64_t items_on) {
  const Type type = kernel_[value].type;
  // The name keeps it out of the arm of a select, which only some items would evaluate.
  return add_value({.code = Code::shuffle,
                    .type = type,
                    .operands = {value},
                    .bits = static_cast<std::uint64_t>(items_on),
                    .facts = facts_of_type(type),
                    .name = items_on < 0 ? "left" : "right"},
                   false);
}

/// Whether its first and last lane decide it for all, as where a ramp meets one bound.
bool Builder::is_decided_at_ends(const Instruction& test) {
  if (test.code != Code::compute || (test.op != Op::less && test.op != Op::less_equal))
    return false;
  const bool is_bound_first = kernel_[test.operands[0]].lanes == 1;
  const Value bound = test.operands[is_bound_first ? 0 : 1];
  const Value lanes = test.operands[is_bound_first ? 1 : 0];
  if (kernel_[bound].lanes > 1 || !as_ramp(lanes)) return false;
  // One that wraps goes from one end of the type to the other, and a modest bound lies between.
  constexpr Wide modest = Wide{1} << 60;
  return !kernel_[lanes].may_wrap ||
         (kernel_[lanes].type == Type::i64 && kernel_[bound].facts.within({-modest, modest}));
}

Value Builder::across_lanes(Code code, Value mask, int depth) {
  if (kernel_[mask].lanes == 1) return mask;
  const Instruction test = kernel_[mask];
  const bool wants_all = code == Code::all_lanes;
  const Op join = wants_all ? Op::bit_and : Op::bit_or;
  if (is_decided_at_ends(test)) {
    // A rising ramp is below a bound in all lanes if it is in the last, and in any if in the first.
    const auto linear = as_ramp(test.operands[0]);
    if (linear && linear->stride > 0 && !kernel_[test.operands[0]].may_wrap)
      return extract(mask, wants_all ? test.lanes - 1 : 0);
    const Value first = extract(mask, 0);
    return apply(join, first, extract(mask, test.lanes - 1));
  }
  if (test.code == Code::compute && depth > 0 && test.op == Op::bit_not)
    return negation(
        across_lanes(wants_all ? Code::any_lane : Code::all_lanes, test.operands[0], depth - 1));
  // Taking one side out pays only if that side is then a test of scalars.
  const auto is_cheap = [&](Value side) {
    return kernel_[side].lanes == 1 || kernel_[side].op == join ||
           is_decided_at_ends(Instruction(kernel_[side]));
  };
  if (test.code == Code::compute && depth > 0 && test.op == join && is_cheap(test.operands[1])) {
    const Value first = across_lanes(code, test.operands[0], depth - 1);
    return apply(join, first, across_lanes(code, test.operands[1], depth - 1));
  }
  return add_value({.code = code, .operands = {mask}, .facts = facts_of_type(Type::boolean)});
}

}  // namespace heddle::detail
