// One reduction inside a kernel: along an item's cells, across its lanes, then across its group.
#pragma once

#include "elements/types.hpp"
#include "generator/ir/builder.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

class Combiner {
 public:
  Value combine(Value a, Value b) const;
  Value combine_lanes(Value vector, int lanes) const;
  /// What changes no total, where the mask does not hold.
  Value masked(Value value, Value mask) const { return builder_->select(mask, value, identity()); }

 protected:
  Combiner(Builder& builder, ReductionKind kind, Type type)
      : builder_(&builder), kind_(kind), type_(type) {}

  Value identity() const { return builder_->constant(type_, identity_literal(kind_, type_)); }

  /// Exactly what `sum` lacks of `a + b`, whichever of those is larger: Knuth's two-sum.
  Value rounding_error(Value a, Value b, Value sum) const;

  Builder* builder_;
  ReductionKind kind_;
  Type type_;
};

class Accumulator : public Combiner {
 public:
  /// Declares its variables. Each lane will take up to `terms` values.
  Accumulator(Builder& builder, ReductionKind kind, Type type, int lanes, std::int64_t terms,
              Architecture architecture);

  void add(Value value, Value mask);
  /// The result for this work-item.
  Value total();

  /// Replaces each total by that of the whole group, in the group's first item.
  static void combine_group(Builder& builder, std::span<Accumulator> accumulators,
                            std::span<Value> totals, Value item, std::int64_t size);

 private:
  void add_to_total(Value term);

  int lanes_;
  int variable_;
  int error_ = -1;  // what a float sum has lost to rounding
  int batch_ = -1;  // the plain sum of the latest terms, which the total still lacks
  int batch_size_ = -1;
};

}  // namespace heddle::detail
