#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// Adds barriers round each branch or loop that holds one, and at both ends of its bodies. What
/// lies between two barriers then has one way in, and control flow that differs between items
/// never shares it with control flow that the whole group takes. PoCL miscompiles that mixture.
///
/// The new instructions come last, whatever their place in a block. A gate is a branch round the
/// whole kernel.
void fence_control_flow(Kernel& kernel, bool is_gated = false);

}  // namespace heddle::detail
