// A correctly rounded division or root ends in a branch for extreme operands, and a GPU overlaps
// nothing with that. This pass gives several independent ones a single branch:
//
//   p = a / b;           p = estimate(a / b), q = estimate(sqrt(c));
//   q = sqrt(c);    ->   if (!(is_exact(p) && is_exact(q))) p = a / b, q = sqrt(c);
//
// No bit of a result changes.
#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// For a kernel that does not compute on vectors.
Kernel with_divisions_batched(Kernel kernel);

}  // namespace heddle::detail
