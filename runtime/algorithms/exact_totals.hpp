// Signed sums and products that are right, or fail where their value is used.
#pragma once

#include <heddle/runtime/algorithms/prefix_sum.hpp>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

/// What to reduce for a total of `count` terms. Where the total could wrap, that is the terms in a
/// wider type, or beside a rough copy of them that shows it.
class ExactTotal {
 public:
  ExactTotal(ReductionKind kind, const Value& terms, std::int64_t count);

  /// If so, the one operand is the terms and its reduction is the total.
  bool is_plain() const { return operands.size() == 1 && operands[0].type() == type_; }
  /// From a reduction of each operand.
  Value from(const Values& reduced) const;

  Values operands;

 private:
  ReductionKind kind_;
  Type type_;
  std::int64_t count_;
};

/// One element of a prefix sum of integers, which has the sum of the terms `before` its `own`. It
/// fails at the first term that makes any element wrap.
Value exact_prefix(Prefix prefix, const Value& before, const Value& own, const Value& is_last);

}  // namespace heddle::detail::algorithms
