// Unrolls a step in time.
//
//                                            level 0: a0 = u.0[x]
//   u.1 = u.0[x-1] + u.0[x+1]    twice ->    level 1: a1 = a0[x-1] + a0[x+1]
//                                            level 2: a2 = a1[x-1] + a1[x+1]
#pragma once

#include "generator/transform/cascade.hpp"

namespace heddle::detail {

/// They have no obstacle. Unless they repeat, there is one step. Only a GPU passes inputs. Without
/// `has_points`, it lacks the parts whose guards would have a list.
Cascade unroll(const Stencils& stencils, int steps, const Target& target, bool passes_inputs = true,
               bool has_points = true);

}  // namespace heddle::detail
