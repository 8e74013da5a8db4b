#pragma once

#include "elements/node.hpp"

namespace heddle::detail {

/// Sets `sum`, `products` and `fused_operand` from the operands.
void plan_contraction(Node& node);

}  // namespace heddle::detail
