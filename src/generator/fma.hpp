// Places fused multiply-adds. The choice looks only at a node and its operands, so that a result
// does not depend on what is fused with it, nor on the driver.
#pragma once

#include <optional>

#include "generator/context.hpp"

namespace heddle::detail {

struct FusedProduct {
  int operand = 0;  // which operand of the sum is the product
  bool negate_product = false;
  bool negate_addend = false;
};

inline std::optional<FusedProduct> fused_product(const Node& node, const Context& context) {
  if ((node.op != Op::add && node.op != Op::subtract) || !is_floating(node.type) ||
      !context.options.fma || !context.target.has_fma) {
    return std::nullopt;
  }
  const bool subtracts = node.op == Op::subtract;
  if (node.operands[1]->op == Op::multiply) return FusedProduct{1, subtracts, false};
  if (node.operands[0]->op == Op::multiply) return FusedProduct{0, false, subtracts};
  return std::nullopt;
}

/// The operands of the fma, from the product's two factors and the addend.
inline std::array<int, 3> fma_operands(FusedProduct fused, std::array<int, 3> operands,
                                       Callback<int(int)> negate) {
  if (fused.negate_product) operands[0] = negate(operands[0]);
  if (fused.negate_addend) operands[2] = negate(operands[2]);
  return operands;
}

}  // namespace heddle::detail
