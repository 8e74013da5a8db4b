// Strided views and interleaved components reach memory an element at a time. Where those of one
// item fill an aligned vector, this pass makes one access of them:
//
//   a = u[2 * x];                  both = *(float2*)&u[2 * x];
//   b = u[2 * x + 1];      ->      a = both.s0, b = both.s1;
//
// No other element is touched.
#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

Kernel with_accesses_joined(Kernel kernel);

}  // namespace heddle::detail
