#pragma once

#include "runtime/algorithms/split_sum.hpp"

namespace heddle::detail::algorithms {

struct GroupSums {
  Value before;  // over the items before this one
  Value total;
};

/// For integers. Holds barriers, before which and after which the caller's own local stores are
/// visible.
GroupSums group_sums(const Value& value, Where where);

/// The sums in each level of rows that lead up to one item, innermost first.
struct RowSums {
  Values before;
  Value total;

  Value before_plus(Value more) const;
};

/// Likewise for floating values, whose order of addition matters.
class FloatingGroupSums {
 public:
  FloatingGroupSums(const SplitSum& value, Where where);

  /// With this item's value it is, to the bit, what the next item gets with 0.
  SplitSum before_plus(const SplitSum& more) const {
    return {ordinary_.before_plus(more.ordinary), huge_.before_plus(more.huge)};
  }
  SplitSum total() const { return {ordinary_.total, huge_.total}; }

 private:
  RowSums ordinary_, huge_;
};

}  // namespace heddle::detail::algorithms
