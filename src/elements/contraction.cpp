// Decides which products may become part of an fma. One that is not rounded no longer cancels one
// that is: fma(a, a, -(b * b)) is not 0 where a == b. So a product stays by itself wherever the
// other side of the sum might hold its equal.
//
// `summands` counts the terms of a sum, and `products` has a bit for each sort of product among
// them. Neither looks at a number's value, so a statement rounds alike in a Program and outside it.
#include "elements/contraction.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

constexpr int max_summands = 255;

bool is_one_value(const Node& node) { return node.shaped == nullptr && node.scope == 0; }

/// The other factor, if just one is the same for all cells and items.
const Node* scaled_by(const Node& product) {
  const Node &a = *product.operands[0], &b = *product.operands[1];
  return is_one_value(a) == is_one_value(b) ? nullptr : is_one_value(a) ? &b : &a;
}

/// Weights on sums of different lengths, as in `0.4 * u + 0.1 * ring`, are different sorts.
std::uint32_t sort_of(const Node& product) {
  const auto by_length = [](int summands) { return 1U << std::min(summands, 31); };
  if (const Node* scaled = scaled_by(product)) return by_length(scaled->summands);
  return 1U | by_length(std::max(product.operands[0]->summands, product.operands[1]->summands));
}

bool may_cancel(const Node& product, const Node& other, Op sum) {
  if (sum == Op::subtract ? other.products != 0 : (other.products & sort_of(product)) != 0)
    return true;
  // As in `ring - 6 * u`.
  const Node* scaled = scaled_by(product);
  return scaled != nullptr && other.summands >= 3 * scaled->summands;
}

void plan_sum(Node& sum) {
  const Node &a = *sum.operands[0], &b = *sum.operands[1];
  sum.summands = static_cast<std::uint8_t>(std::min(a.summands + b.summands, max_summands));
  for (const int operand : {0, 1}) {
    const Node& product = under_shifts(*sum.operands[operand]);
    if (product.op == Op::multiply &&
        (sum.bits == nothing_to_cancel || !may_cancel(product, operand == 0 ? b : a, sum.op))) {
      sum.fused_operand = static_cast<std::int8_t>(operand);
    }
  }
}

/// Whether the result may be an operand, or as good as one: `x - floor(x)` must not be negative.
bool passes_on(Op op) {
  constexpr std::array ops{Op::shift,  Op::convert, Op::negate, Op::add,      Op::subtract,
                           Op::select, Op::min,     Op::max,    Op::fmin,     Op::fmax,
                           Op::maxmag, Op::minmag,  Op::fabs,   Op::copysign, Op::floor,
                           Op::ceil,   Op::rint,    Op::round,  Op::trunc};
  return std::ranges::find(ops, op) != ops.end();
}

}  // namespace

void plan_contraction(Node& node) {
  if (node.op == Op::multiply && is_floating(node.type)) {
    const Node* scaled = scaled_by(node);
    node.products = sort_of(node) | (scaled != nullptr ? scaled->products : 0);
    return;
  }
  if (node.operands.empty() || !passes_on(node.op)) return;
  for (const NodeRef& operand : node.operands) {
    node.products |= operand->products;
    if (is_floating(node.type)) node.summands = std::max(node.summands, operand->summands);
  }
  if ((node.op == Op::add || node.op == Op::subtract) && is_floating(node.type)) plan_sum(node);
}

}  // namespace heddle::detail
