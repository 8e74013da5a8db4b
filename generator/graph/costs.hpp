// What a formula asks of a device, in units that do not depend on which.
#pragma once

#include <span>

#include "generator/graph/formula.hpp"

namespace heddle::detail {

/// The time that an operation takes, where a float's addition takes 1.
double cost_of(Op op, Type type);

/// Whether its code has a branch, for extreme operands.
inline bool has_branch(Op op) { return op == Op::divide || op == Op::sqrt; }
/// Whether it can be estimated without that branch, on a target that has estimates.
inline bool has_estimate(Op op, Type type) { return has_branch(op) && type == Type::f32; }

/// The most words of four bytes that hold a cell's data at once, if the terms run in order.
int most_live_words(const Formula& formula, std::span<const TermId> terms);

}  // namespace heddle::detail
