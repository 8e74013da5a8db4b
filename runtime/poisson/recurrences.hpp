// Solves `k * (2 * x - x(-1) - x(1)) + leak * x = -b` along each line of the last axis, in one pass
// over memory.
#pragma once

#include <optional>

#include "runtime/poisson/operator.hpp"

namespace heddle::detail::algorithms::poisson {

/// How a group shares out some lines. Each item holds a chunk of neighbouring cells.
struct ChunkPlan {
  /// Nothing if the line has no divisor that makes it fit a group.
  static std::optional<ChunkPlan> of(const Operator& op);

  std::int64_t cells = 1;   // in a chunk
  std::int64_t chunks = 1;  // in a line
  std::int64_t lines = 1;
};

/// `values` has `b`, and gets `x`. `leak` is that of a cell's line. Where a line is singular, `b`
/// needs a mean of 0 and `x` gets any.
void solve_lines(const Operator& op, const ViewRef& values, Callback<Value(const Values&)> leak,
                 Where where);

}  // namespace heddle::detail::algorithms::poisson
