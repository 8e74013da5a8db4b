#include "generator/lower/accumulator.hpp"

#include "generator/graph/formula.hpp"

namespace heddle::detail {
namespace {

/// A plain float sum of this many terms is still accurate to about 2e-7.
constexpr std::int64_t max_plain_terms = 8;
/// Compensating every term fills a CPU's window of instructions, so that fewer loads are in flight.
constexpr std::int64_t batch_terms = 16;

}  // namespace

Value Combiner::combine(Value a, Value b) const {
  constexpr std::array ops{Op::add, Op::multiply, Op::min, Op::max};
  const bool is_conjunction = type_ == Type::boolean && kind_ == ReductionKind::product;
  return builder_->apply(is_conjunction ? Op::min : ops[static_cast<std::size_t>(kind_)], a, b);
}

Value Combiner::combine_lanes(Value vector, int lanes) const {
  Values parts;
  for (int lane = 0; lane < lanes; ++lane) parts.push_back(builder_->extract(vector, lane));
  for (int half = lanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) parts[lane] = combine(parts[lane], parts[lane + half]);
  }
  return parts[0];
}

Value Combiner::rounding_error(Value a, Value b, Value sum) const {
  const auto minus = [this](Value x, Value y) { return builder_->apply(Op::subtract, x, y); };
  const Value taken = minus(sum, a), lost_of_a = minus(a, minus(sum, taken));
  return builder_->apply(Op::add, lost_of_a, minus(b, taken));
}

Accumulator::Accumulator(Builder& builder, ReductionKind kind, Type type, int lanes,
                         std::int64_t terms, Architecture architecture)
    : Combiner(builder, kind, type),
      lanes_(lanes),
      variable_(builder.declare("total", lanes, identity())) {
  if (kind == ReductionKind::sum && type == Type::f32 && terms > max_plain_terms) {
    error_ = builder.declare("lost", lanes, identity());
    if (architecture == Architecture::cpu && terms > 8 * batch_terms) {
      batch_ = builder.declare("batch", lanes, identity());
      batch_size_ = builder.declare("batch_size", 1, builder.constant(Type::i32, 0));
    }
  }
}

void Accumulator::add(Value value, Value mask) {
  Builder& b = *builder_;
  const Value term = masked(value, mask);
  if (batch_ < 0) return add_to_total(term);
  const Value batch = combine(b.get(batch_), term);
  const Value size = b.apply(Op::add, b.get(batch_size_), b.constant(Type::i32, 1));
  b.set(batch_, batch);
  b.set(batch_size_, size);
  b.branch(b.apply(Op::equal, size, b.constant(Type::i32, batch_terms)), [&] {
    add_to_total(batch);
    b.set(batch_, identity());
    b.set(batch_size_, b.constant(Type::i32, 0));
  });
}

void Accumulator::add_to_total(Value term) {
  Builder& b = *builder_;
  const Value before = b.get(variable_), after = combine(before, term);
  if (error_ >= 0) {
    const Value lost = rounding_error(before, term, after);
    b.set(error_, b.apply(Op::add, b.get(error_), lost));
  }
  b.set(variable_, after);
}

Value Accumulator::total() {
  Builder& b = *builder_;
  if (batch_ >= 0) add_to_total(b.get(batch_));
  Value vector = b.get(variable_);
  if (error_ >= 0) {
    // After an infinite term the error is NaN, and the sum is not.
    const Value lost = b.get(error_);
    const Value is_finite = b.apply(Op::isfinite, Type::boolean, {lost});
    vector = b.select(is_finite, b.apply(Op::add, vector, lost), vector);
  }
  return combine_lanes(vector, lanes_);
}

void Accumulator::combine_group(Builder& b, std::span<Accumulator> accumulators,
                                std::span<Value> totals, Value item, std::int64_t size) {
  if (size == 1) return;
  std::vector<int> trees;
  const auto load = [&](std::size_t i, Value index) {
    return b.decode(b.load(trees[i], index), accumulators[i].type_);
  };
  const auto store = [&](std::size_t i, Value value) {
    b.store(trees[i], item, b.convert(b.memory(trees[i]).type, value));
  };
  for (std::size_t i = 0; i < totals.size(); ++i) {
    trees.push_back(
        b.add_memory({Space::local, bits_type(accumulators[i].type_), "tree", 1, size}));
    store(i, totals[i]);
  }
  const std::uint64_t leaves = std::bit_ceil(static_cast<std::uint64_t>(size));
  const auto climb = [&](Value level) {
    const Value half = b.named(
        b.apply(Op::shift_right, b.index(static_cast<std::int64_t>(leaves / 2)), level), "reach");
    b.barrier();
    Value takes = b.apply(Op::less, item, half);
    if (std::cmp_less(size, leaves))
      takes = b.both(takes, b.apply(Op::less, b.apply(Op::add, item, half), b.index(size)));
    b.branch(takes, [&] {
      for (std::size_t i = 0; i < totals.size(); ++i) {
        const Value own = load(i, item);
        store(i, accumulators[i].combine(own, load(i, b.apply(Op::add, item, half))));
      }
    });
  };
  const int levels = std::countr_zero(leaves);
  b.loop(b.index(0), b.index(levels), b.index(1), "level", climb);
  // Each item reads only what it wrote itself, so no last barrier is needed.
  for (std::size_t i = 0; i < totals.size(); ++i) totals[i] = load(i, item);
}

}  // namespace heddle::detail
