#include "runtime/algorithms/exact_totals.hpp"

#include <cmath>
#include <heddle/runtime/reductions.hpp>

namespace heddle::detail {
namespace algorithms {
namespace {

/// That the terms can take up, as far as their tree shows at a glance.
int bits_of(const Node& terms) {
  const bool is_widened = terms.op == Op::convert && !is_floating(terms.operands[0]->type);
  return 8 * std::min(size_of(terms.type), size_of((is_widened ? *terms.operands[0] : terms).type));
}

}  // namespace

ExactTotal::ExactTotal(ReductionKind kind, const Value& terms, std::int64_t count)
    : operands{terms}, kind_(kind), type_(terms.type()), count_(count) {
  if (!is_signed(type_) || count == 0) return;
  if (kind == ReductionKind::product) operands.push_back(terms.as(Type::f32));
  if (kind != ReductionKind::sum) return;
  const auto count_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
  const int bits = bits_of(*terms.node()) + count_bits;
  if (bits < 8 * size_of(type_)) return;
  operands[0] = terms.as(Type::i64);
  if (bits >= 64) operands.push_back(operands[0] >> 32);
}

Value ExactTotal::from(const Values& reduced) const {
  const Value& total = reduced[0];
  if (is_plain()) return total;
  if (kind_ == ReductionKind::product) {
    // One that has wrapped is off by a whole turn. The rough one is NaN after 0 times infinity.
    const Value error = make_op(Op::fabs, Type::f32, (reduced[1] - total.as(Type::f32)).node());
    return required(total, ~(std::ldexp(1, 8 * size_of(type_) - 1) <= error));
  }
  const Value result = total.as(type_);
  Value fits = result.as(Type::i64) == total;
  if (reduced.size() > 1) {
    // Each term's low half carries less than 1 into the high half, and a wrap moves that by 2^32.
    const Value carried = (total >> 32) - reduced[1];
    fits = fits & (0 <= carried) & (carried < argument(count_));
  }
  return required(result, fits);
}

Value exact_prefix(Prefix prefix, const Value& before, const Value& own, const Value& is_last) {
  const Value sum = before + own;
  if (!is_signed(sum.type())) return prefix == Prefix::inclusive ? sum : before;
  const Value fits = 0 <= ((before ^ sum) & (own ^ sum));
  return prefix == Prefix::inclusive ? required(sum, fits) : required(before, fits | is_last);
}

}  // namespace algorithms

std::vector<ViewRef> submit_reductions(std::span<const Reducing> reductions) {
  using algorithms::ExactTotal;
  const Where where = reductions.front().where;
  std::vector<ExactTotal> totals;
  std::vector<Assignment> sweep;
  for (const auto& [kind, operand, at] : reductions) {
    const Device device = device_of(operand, at);
    const View* shaped = operand->shaped;
    totals.emplace_back(kind, operand, shaped != nullptr ? shaped->shape.cells() : 0);
    for (const algorithms::Value& each : totals.back().operands)
      sweep.push_back({make_scalar(device, each.type()), each.node(), kind});
  }
  assign(sweep, where);

  std::vector<ViewRef> results;
  std::vector<Assignment> endings;
  auto next = sweep.begin();
  for (const ExactTotal& total : totals) {
    results.push_back(next->target);
    algorithms::Values reduced;
    while (reduced.size() < total.operands.size()) reduced.emplace_back(make_read(next++->target));
    if (total.is_plain()) continue;
    const algorithms::Value value = total.from(reduced);
    results.back() = make_scalar(device_of(results.back()), value.type());
    endings.push_back({results.back(), value.node()});
  }
  assign(endings, where);
  return results;
}

}  // namespace heddle::detail
