#pragma once

#include <heddle/runtime/algorithms/prefix_sum.hpp>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

/// The running sums of `count` floating terms, of which there is at least one.
struct FloatingScan {
  std::int64_t count;
  Type type;
  Prefix prefix;
  /// Term `i`. It may be read more than once, but not after its sum has been stored.
  Callback<Value(Value i)> term;
  Memory result;
  Where where;
};

/// If no term is negative, no sum is less than the one before, and a term of 0 changes nothing.
void submit_floating_scan(const Device& device, const FloatingScan& scan);

}  // namespace heddle::detail::algorithms
