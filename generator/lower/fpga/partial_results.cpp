#include "generator/lower/fpga/partial_results.hpp"

#include "elements/types.hpp"

namespace heddle::detail {
namespace {

/// Cycles that one operation in double may take, and that the chain of a compensated sum may.
constexpr std::int64_t plain_depth = 16, compensated_depth = 64;

bool is_compensated(ReductionKind kind, Type type) {
  return kind == ReductionKind::sum && is_floating(type);
}

}  // namespace

PartialResults::PartialResults(Builder& builder, ReductionKind kind, Type type)
    : Combiner(builder, kind, type),
      depth_(is_compensated(kind, type) ? compensated_depth : plain_depth),
      results_(builder, "partial", depth_, identity()) {
  if (is_compensated(kind, type)) lost_.emplace(builder, "lost", depth_, identity());
}

/// What was lost goes back in with the next term, so the error does not grow with their number.
PartialResults::Compensated PartialResults::add_exactly(Compensated to, Value term) const {
  Builder& b = *builder_;
  const Value addend = b.apply(Op::add, term, to.lost);
  const Value sum = b.apply(Op::add, to.sum, addend);
  const Value lost = rounding_error(to.sum, addend, sum);
  // After an infinite term the error is NaN, and the sum is not.
  return {sum, b.select(b.apply(Op::isfinite, Type::boolean, {lost}), lost, identity())};
}

void PartialResults::add(Value value, Value mask, int lanes) {
  const Value term = combine_lanes(builder_->select(mask, value, identity()), lanes);
  if (!lost_) return results_.push(combine(results_.at(0), term));
  const Compensated next = add_exactly({results_.at(0), lost_->at(0)}, term);
  results_.push(next.sum);
  lost_->push(next.lost);
}

/// The ring goes round once more, which keeps every subscript a constant.
Value PartialResults::total() {
  Builder& b = *builder_;
  const int total = b.declare("total", 1, identity());
  const int lost = lost_ ? b.declare("total_lost", 1, identity()) : -1;
  hinted_loop(b, LoopHint::none, depth_, "part", [&](Value /*part*/) {
    const Value term = results_.at(0);
    if (lost_) {
      const Value owed = b.apply(Op::add, b.get(lost), lost_->at(0));
      const Compensated next = add_exactly({b.get(total), owed}, term);
      b.set(total, next.sum);
      b.set(lost, next.lost);
      lost_->push(identity());
    } else {
      b.set(total, combine(b.get(total), term));
    }
    results_.push(identity());
  });
  return lost_ ? b.apply(Op::add, b.get(total), b.get(lost)) : b.get(total);
}

}  // namespace heddle::detail
