// Places fused multiply-adds. The choice looks only at a node and its tree, so that a result
// does not depend on what is fused with it, nor on the driver.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "generator/context.hpp"

namespace heddle::detail {

struct FusedProduct {
  int operand = 0;  // which operand of the sum is the product
  bool negate_product = false;
  bool negate_addend = false;
};

/// Whether it is a product by a baked power of two or 0, which an fma rounds as the plain sum does.
inline bool is_exact_product(const Node& node, const Context& context) {
  return node.op == Op::multiply && std::ranges::any_of(node.operands, [&](const NodeRef& factor) {
           int exponent = 0;
           if (!is_literal(factor->op) || context.argument_of(*factor) >= 0) return false;
           const double fraction = std::frexp(floating_value(node.type, factor->bits), &exponent);
           return fraction == 0 || std::abs(fraction) == 0.5;
         });
}

inline std::optional<FusedProduct> fused_product(const Node& node, const Context& context) {
  if ((node.op != Op::add && node.op != Op::subtract) || !is_floating(node.type) ||
      !context.options.fma || !context.target.has_fma) {
    return std::nullopt;
  }
  int operand = node.fused_operand;  // NOLINT(bugprone-signed-char-misuse)
  for (const int other : {1, 0}) {
    if (operand < 0 && is_exact_product(under_shifts(*node.operands[other]), context))
      operand = other;
  }
  if (operand < 0) return std::nullopt;
  const bool subtracts = node.op == Op::subtract;
  return FusedProduct{operand, subtracts && operand == 1, subtracts && operand == 0};
}

/// The operands of the fma, from the product's two factors and the addend.
inline std::array<int, 3> fma_operands(FusedProduct fused, std::array<int, 3> operands,
                                       Callback<int(int)> negate) {
  if (fused.negate_product) operands[0] = negate(operands[0]);
  if (fused.negate_addend) operands[2] = negate(operands[2]);
  return operands;
}

}  // namespace heddle::detail
