#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

/// A running sum over `count` integers, of which there is at least one.
struct Scan {
  std::int64_t count;
  Type type;
  /// Term `i`. It may be read more than once, but not after its `emit`.
  Callback<Value(Value i)> term;
  /// Receives each term once, with the sum of those before it.
  Callback<void(Value i, Value before, Value term)> emit;
  Where where;
};

void submit_scan(const Device& device, const Scan& scan);

}  // namespace heddle::detail::algorithms
