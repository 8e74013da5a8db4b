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

/// The three operands of the fma. `value_of` gives what a node has become; `negate` negates that.
template <class ValueOf, class Negate>
auto fma_operands(const Node& node, FusedProduct fused, ValueOf value_of, Negate negate) {
  const Node& product = *node.operands[fused.operand];
  std::array operands{value_of(*product.operands[0]), value_of(*product.operands[1]),
                      value_of(*node.operands[1 - fused.operand])};
  if (fused.negate_product) operands[0] = negate(operands[0]);
  if (fused.negate_addend) operands[2] = negate(operands[2]);
  return operands;
}

}  // namespace heddle::detail
